import { DetError, parseOptions } from '@det/core';
import type { Augmentation, Network } from '@det/models';
import { z } from 'zod';
import { mirrorFaultOf } from '../fields/fields.ts';

const share = z.number().min(0).max(1);
const factor = z.number().min(1).max(10);
const size = z.number().min(0.1).max(4);
const range = z
  .tuple([size, size])
  .refine(([least, greatest]) => least <= greatest, 'the smaller factor first');

export const augmentationSchema = z
  .strictObject({
    flip: share,
    flipVertical: share,
    scale: range,
    scaleEvery: z.int().min(1),
    zoom: range,
    rotate: z.number().min(0).max(180),
    shear: z.number().min(0).max(45),
    translate: share,
    jitter: z.number().min(0).max(0.45),
    zoomOut: share,
    crop: share,
    mosaic: share,
    mixup: share,
    mixUntil: share,
    minVisible: share,
    exposure: factor,
    contrast: factor,
    saturation: factor,
    hue: z.number().min(0).max(0.5),
  } satisfies Record<keyof Augmentation, z.ZodType>)
  .partial() satisfies z.ZodType<Partial<Augmentation>>;

/** Leaves every image as `detect` sees it. Spread it to turn on only what you name. */
export const noAugmentation: Readonly<Augmentation> = {
  flip: 0,
  flipVertical: 0,
  scale: [1, 1],
  scaleEvery: 1,
  zoom: [1, 1],
  rotate: 0,
  shear: 0,
  translate: 0,
  jitter: 0,
  zoomOut: 0,
  crop: 0,
  mosaic: 0,
  mixup: 0,
  mixUntil: 0.9,
  minVisible: 0.5,
  exposure: 1,
  contrast: 1,
  saturation: 1,
  hue: 0,
};

const defaults: Augmentation = { ...noAugmentation, flip: 0.5, scale: [0.8, 1.2] };

/** What was asked for, then the network's own choices, then the defaults. */
export function resolveAugmentation(
  network: Pick<Network, 'fixedSize' | 'augmentation' | 'learnsFrom' | 'fieldSettings'>,
  asked: Partial<Augmentation> = {},
): Augmentation {
  const checked = parseOptions(augmentationSchema, asked, 'augmentation');
  const given = Object.fromEntries(Object.entries(checked).filter(([, value]) => value !== undefined));
  if (network.fixedSize && asked.scale?.some((value) => value !== 1)) {
    throw new DetError(
      'bad-option',
      'This model takes only one size, so it cannot train at other scales. Leave out `scale`, or use `zoom`.',
      { option: 'augmentation.scale' },
    );
  }
  return {
    ...defaults,
    ...network.augmentation,
    ...given,
    ...(network.fixedSize && { scale: [1, 1] }),
    ...(mirrorFaultOf(network) && { flip: 0, flipVertical: 0 }),
  };
}
