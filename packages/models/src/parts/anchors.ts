import { arange, type Tensor, tensor } from '@det/core';
import { z } from 'zod';
import type { ImageBatch } from '../network/network.ts';

export interface AnchorOptions {
  /** For each level, the square roots of its anchors' areas, in pixels. Every level has as many. */
  sizes: readonly (readonly number[])[];
  /** Heights over widths. */
  ratios: readonly number[];
}

const roundHalfToEven = (value: number): number =>
  value % 1 === 0.5 ? 2 * Math.round(value / 2) : Math.round(value);

export const anchorRatiosSchema = z.array(z.number().positive()).min(1).default([0.5, 1, 2]);

/** The options that shape a pyramid's anchors, for an architecture's schema. */
export const anchorOptions = (smallest: number) => ({
  /** The anchors' side on the finest level, in pixels. */
  smallestAnchor: z.number().min(2).default(smallest),
  /** The anchors' heights over their widths. */
  anchorRatios: anchorRatiosSchema,
});

/**
 * Reference boxes on every cell of a pyramid, laid out as torchvision's are, which published weights rely on:
 * whole-pixel corners, centred on a cell's top left, with the stride as the canvas over the map, rounded down.
 */
export class Anchors {
  readonly perCell: number;
  readonly levels: number;
  /** For each level, each anchor's half width and half height. */
  readonly #halves: number[][][];

  constructor({ sizes, ratios }: AnchorOptions) {
    this.perCell = sizes[0].length * ratios.length;
    this.levels = sizes.length;
    this.#halves = sizes.map((level) =>
      ratios.flatMap((ratio) =>
        level.map((size) =>
          [size / Math.sqrt(ratio), size * Math.sqrt(ratio)].map((side) => roundHalfToEven(side / 2)),
        ),
      ),
    );
  }

  /** For each map [N, H, W, C], its anchors as [1, H·W·perCell, 4]. */
  over(maps: readonly Tensor[], { pixels }: ImageBatch): Tensor[] {
    return maps.map(({ shape: [, rows, columns] }, level) => {
      const positions = (cells: number, extent: number): Tensor =>
        arange(cells)
          .cast('f32')
          .mul(Math.floor(extent / cells));
      const down = positions(rows, pixels.shape[1])
        .reshape([rows, 1, 1, 1])
        .mul(tensor([0, 1, 0, 1]));
      const across = positions(columns, pixels.shape[2])
        .reshape([columns, 1, 1])
        .mul(tensor([1, 0, 1, 0]));
      const corners = tensor(
        this.#halves[level].flatMap(([x, y]) => [-x, -y, x, y]),
        [this.perCell, 4],
      );
      return down.add(across.add(corners)).reshape([1, -1, 4]);
    });
  }
}
