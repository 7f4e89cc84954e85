import type { Random } from '@det/core';
import type { Augmentation } from '@det/models';

/** What red, green and blue each add to an image's brightness (ITU-R BT.601). */
const luma = [0.299, 0.587, 0.114];
const midGrey = 127.5;

/**
 * A random change of hue, saturation, contrast and exposure, as one affine map of RGB on 0–255: for each channel,
 * three factors and an offset.
 */
export function drawColour({ hue, saturation, contrast, exposure }: Augmentation, random: Random): number[] {
  const angle = 2 * Math.PI * hue * random.between(-1, 1);
  const [vivid, steep, bright] = [saturation, contrast, exposure].map(
    (most) => most ** random.between(-1, 1),
  );
  // A turn about the grey axis, by Rodrigues' formula. Its matrix is this row, shifted along.
  const [along, across] = [(1 - Math.cos(angle)) / 3, Math.sin(angle) / Math.sqrt(3)];
  const turn = [Math.cos(angle) + along, along - across, along + across];
  return [0, 1, 2].flatMap((to) => {
    const factors = luma.map((grey, from) => vivid * turn[(from - to + 3) % 3] + (1 - vivid) * grey);
    return [...factors.map((factor) => factor * steep * bright), midGrey * (1 - steep) * bright];
  });
}
