import type { Box, ImageSize, Pixels, Random } from '@det/core';
import type { Augmentation, Detector, PlacedImage } from '@det/models';
import { z } from 'zod';
import type { LabelledObject, Sample } from '../data/dataset.ts';
import { drawColour } from './colour.ts';
import { boxInWindow, clipToWindow, drawWindow } from './window.ts';

const chance = z.number().min(0).max(1);
const factor = z.number().min(1).max(10);
const zoom = z.number().min(0.1).max(4);

export const augmentationSchema = z
  .strictObject({
    flip: chance,
    scale: z.tuple([zoom, zoom]).refine(([least, greatest]) => least <= greatest, 'the smaller factor first'),
    scaleEvery: z.int().min(1),
    jitter: z.number().min(0).max(0.45),
    zoomOut: chance,
    crop: chance,
    exposure: factor,
    contrast: factor,
    saturation: factor,
    hue: z.number().min(0).max(0.5),
  })
  .partial() satisfies z.ZodType<Partial<Augmentation>>;

const defaults: Augmentation = {
  flip: 0.5,
  scale: [0.8, 1.2],
  scaleEvery: 1,
  jitter: 0,
  zoomOut: 0,
  crop: 0,
  exposure: 1,
  contrast: 1,
  saturation: 1,
  hue: 0,
};

/** What was asked for, then the model's own choices, then the defaults. */
export function resolveAugmentation({ network }: Detector, asked: Partial<Augmentation> = {}): Augmentation {
  const given = Object.fromEntries(Object.entries(asked).filter(([, value]) => value !== undefined));
  if (network.fixedSize && asked.scale?.some((value) => value !== 1)) {
    throw new Error('This model takes only one size, so it cannot train at other scales. Leave out `scale`.');
  }
  return { ...defaults, ...network.augmentation, ...given, ...(network.fixedSize && { scale: [1, 1] }) };
}

/** Each canvas is a program to compile, so an image that keeps its shape has only this many scales. */
const scaleCount = 5;

/** A factor on a batch's size. A stretched image must fill its canvas, so its sides stay multiples of the stride. */
export function drawZoom(
  { preprocessing, network }: Detector,
  [least, greatest]: Augmentation['scale'],
  random: Random,
): number {
  if (preprocessing.fit === 'inside') {
    return least + ((greatest - least) * Math.floor(random.next() * scaleCount)) / (scaleCount - 1);
  }
  const unit = Math.max(network.stride, 32) / preprocessing.size;
  const [first, last] = [least, greatest].map((value) => Math.round((value - 1) / unit));
  const steps = Math.floor(random.between(first, last + 1));
  return Math.max(1 + steps * unit, Math.min(unit, 1));
}

/** An image as one step sees it. */
export interface VariedImage extends PlacedImage {
  /** A row of `prepareImages`' variations. */
  variation: number[];
  /** With boxes in pixels of the canvas. */
  objects: Pick<LabelledObject, 'box' | 'classId' | 'crowd'>[];
}

const scaleBox = ({ x1, y1, x2, y2 }: Box, from: ImageSize, to: ImageSize): Box => {
  const [across, down] = [to.width / from.width, to.height / from.height];
  return { x1: x1 * across, y1: y1 * down, x2: x2 * across, y2: y2 * down };
};

/** Draws a sample's window, mirroring and colours, and moves its boxes along. `pixels` may have been shrunk. */
export function vary(
  sample: Sample,
  pixels: Pixels,
  augmentation: Augmentation,
  sizeOf: (window: ImageSize) => ImageSize,
  random: Random,
): VariedImage {
  const mirrored = random.next() < augmentation.flip;
  const window = drawWindow(
    sample,
    sample.objects.filter(({ crowd }) => !crowd).map(({ box }) => box),
    augmentation,
    random,
  );
  const size = sizeOf(window);
  const boxed = sample.imageClass === undefined ? sample.objects : [];
  const objects = boxed.flatMap(({ box: original, classId, crowd }) => {
    // Whatever shows of a crowd is still a region to ignore.
    const shown = (crowd ? clipToWindow : boxInWindow)(original, window);
    if (!shown) return [];
    const box = scaleBox(shown, window, size);
    return {
      classId,
      crowd,
      box: mirrored ? { ...box, x1: size.width - box.x2, x2: size.width - box.x1 } : box,
    };
  });
  // The four numbers scale as a box's corners do.
  const { x1, y1, x2, y2 } = scaleBox(
    { x1: window.x, y1: window.y, x2: window.width, y2: window.height },
    sample,
    pixels,
  );
  return {
    pixels,
    ...size,
    mirrored,
    objects,
    variation: [x1, y1, x2, y2, ...drawColour(augmentation, random)],
  };
}
