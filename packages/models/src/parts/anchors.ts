import { type Tensor, tensor } from '@det/core';
import { z } from 'zod';
import type { ImageBatch, Task } from '../network.ts';

export interface AnchorOptions {
  /** For each level, the square roots of its anchors' areas, in pixels. Every level has as many. */
  sizes: readonly (readonly number[])[];
  /** Heights over widths. */
  ratios: readonly number[];
}

const roundHalfToEven = (value: number): number =>
  value % 1 === 0.5 ? 2 * Math.round(value / 2) : Math.round(value);

/** The options that shape a pyramid's anchors, for an architecture's schema. */
export const anchorOptions = ({ size }: Task) => ({
  /** On the finest level, in pixels. The usual 32 would leave the objects of a small image without any that fit. */
  smallestAnchor: z
    .number()
    .min(2)
    .default(size < 512 ? 16 : 32),
  anchorRatios: z.array(z.number().positive()).min(1).default([0.5, 1, 2]),
});

/**
 * Reference boxes on every cell of a pyramid, laid out as torchvision's are, which published weights rely on:
 * whole-pixel corners, centred on a cell's top left, with the stride as the canvas over the map, rounded down.
 */
export class Anchors {
  readonly perCell: number;
  /** For each level, each anchor's half width and half height. */
  readonly #halves: number[][][];

  constructor({ sizes, ratios }: AnchorOptions) {
    this.perCell = sizes[0].length * ratios.length;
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
      const [down, across] = [Math.floor(pixels.shape[1] / rows), Math.floor(pixels.shape[2] / columns)];
      const boxes = new Float32Array(rows * columns * this.perCell * 4);
      const halves = this.#halves[level];
      for (let anchor = 0; anchor < boxes.length / 4; anchor++) {
        const cell = Math.floor(anchor / this.perCell);
        const x = (cell % columns) * across;
        const y = Math.floor(cell / columns) * down;
        const half = halves[anchor % this.perCell];
        boxes[4 * anchor] = x - half[0];
        boxes[4 * anchor + 1] = y - half[1];
        boxes[4 * anchor + 2] = x + half[0];
        boxes[4 * anchor + 3] = y + half[1];
      }
      return tensor(boxes, [1, boxes.length / 4, 4]);
    });
  }
}
