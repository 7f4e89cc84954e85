import { boxesFromCentres, concat, DetError, type Tensor, tensor } from '@det/core';
import { z } from 'zod';
import { cellCorners } from '../../parts/cells.ts';

export interface DefaultBoxOptions {
  /** The image's side, in pixels. */
  size: number;
  /** Each level's box side as a share of the image's, and then one more that bounds the last level. */
  scales: readonly number[];
  /** For each level, the aspect ratios besides 1. Each gives a wide box and a tall one. */
  ratios: readonly (readonly number[])[];
  /** For each level, the pixels between cells. By default the cells divide the image evenly. */
  steps?: readonly number[];
}

/** The published scales for six levels, and for SSD512's seven. */
const namedScales = {
  6: {
    voc: [0.1, 0.2, 0.37, 0.54, 0.71, 0.88, 1.05],
    coco: [0.07, 0.15, 0.33, 0.51, 0.69, 0.87, 1.05],
  },
  7: {
    voc: [0.07, 0.15, 0.3, 0.45, 0.6, 0.75, 0.9, 1.05],
    coco: [0.04, 0.1, 0.26, 0.42, 0.58, 0.74, 0.9, 1.06],
  },
};

/** The `scales` option: 'voc', 'coco' or the numbers. */
export const scalesSchema = z.union([z.enum(['voc', 'coco']), z.array(z.number().positive().max(2))]);

/** The numbers that `DefaultBoxes` takes as `scales`. */
export function resolveScales(scales: z.output<typeof scalesSchema>, levels: 6 | 7): number[] {
  if (typeof scales === 'string') return namedScales[levels][scales];
  if (scales.length === levels + 1) return scales;
  throw new DetError(
    'bad-option',
    `scales must have ${levels + 1} numbers, one for each of the ${levels} levels and a last bound, but has ${scales.length}.`,
    { option: 'scales' },
  );
}

/** SSD's reference boxes. Unlike `Anchors` they are centred in their cells, unrounded, and vary in number by level. */
export class DefaultBoxes {
  /** For each level. */
  readonly perCell: number[];
  /** For each level, each box's width and height as shares of the image's. */
  readonly #sides: number[][][];

  constructor(readonly options: DefaultBoxOptions) {
    const { scales, ratios } = options;
    this.#sides = ratios.map((levelRatios, level) => {
      const scale = scales[level];
      const between = Math.sqrt(scale * scales[level + 1]);
      const oblongs = levelRatios.map(Math.sqrt).flatMap((root) => [
        [scale * root, scale / root],
        [scale / root, scale * root],
      ]);
      return [[scale, scale], [between, between], ...oblongs];
    });
    this.perCell = this.#sides.map(({ length }) => length);
  }

  /** The boxes of all the square maps [N, H, H, C], as [1, boxes, 4] in pixels. */
  over(maps: readonly Tensor[]): Tensor {
    const { size, steps } = this.options;
    const levels = maps.map(({ shape: [, side] }, level) => {
      const centres = cellCorners(maps[level])
        .reshape([-1, 1, 2])
        .add(0.5)
        .div(steps ? size / steps[level] : side);
      const sides = tensor(this.#sides[level].flat(), [this.perCell[level], 2]).minimum(1);
      return boxesFromCentres(centres, sides).reshape([1, -1, 4]);
    });
    return concat(levels, 1).mul(size);
  }
}
