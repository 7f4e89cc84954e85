// A batch's masks enter the graph as one small tile an object, laid over its box, so that their size does not grow
// with the canvas. A row of the input is the tile's x and y offset and scale, from canvas pixels, then its cells.
import {
  type Box,
  concat,
  gather,
  type HostTensor,
  type ImageSize,
  roiAlign,
  type Tensor,
  where,
} from '@det/core';

/** The cells that cover a box. A point of the canvas lies at (x − left) · across, (y − top) · down. */
export interface MaskGrid extends ImageSize {
  left: number;
  top: number;
  across: number;
  down: number;
}

/** An object whose mask is known. */
export interface MaskedObject {
  /** In pixels of the canvas. */
  box: Box;
  /** The share of each cell that it covers, row by row. */
  cover(grid: MaskGrid): ArrayLike<number>;
}

const header = 4;

/** Twice the side of a predicted mask. An object up to this size keeps the canvas's own pixels. */
const usualCells = 56;

function gridOver({ x1, y1, x2, y2 }: Box, cells: number): MaskGrid {
  const [left, top] = [Math.floor(x1), Math.floor(y1)];
  const [columns, rows] = [Math.max(Math.ceil(x2) - left, 1), Math.max(Math.ceil(y2) - top, 1)];
  const [width, height] = [Math.min(columns, cells), Math.min(rows, cells)];
  return { left, top, width, height, across: width / columns, down: height / rows };
}

/**
 * The argument for `Targets.masks`. Each image lists its objects in the order of its boxes, of which there are
 * `capacity`, with undefined for those that have no mask to learn. `cells` is the most along a box's side.
 */
export function packMasks(
  images: readonly (readonly (MaskedObject | undefined)[])[],
  capacity: number,
  cells = usualCells,
): HostTensor {
  // An empty border lets interpolation fade out at the box's edge.
  const side = cells + 2;
  const length = header + side * side;
  const data = new Float32Array(images.length * capacity * length);
  for (const [image, objects] of images.entries()) {
    for (const [position, object] of objects.entries()) {
      if (!object) continue;
      const grid = gridOver(object.box, cells);
      const { left, top, across, down, width, height } = grid;
      const row = data.subarray((image * capacity + position) * length);
      row.set([1 - left * across, 1 - top * down, across, down]);
      const cover = object.cover(grid);
      for (let y = 0; y < height; y++) {
        for (let x = 0; x < width; x++) row[header + (y + 1) * side + x + 1] = cover[y * width + x];
      }
    }
  }
  return { shape: [images.length, capacity, length], data };
}

/**
 * What a mask head should predict for `boxes` [N, R, 4], whose objects `matches` i32 [N, R] names: `shares`
 * [N·R, size, size], and `known` [N·R], which is 0 where there is no object or it has no mask. Without `aligned`,
 * the targets lie half a pixel off, as torchvision's do.
 */
export function maskTargets(
  masks: Tensor,
  { boxes, matches }: { boxes: Tensor; matches: Tensor },
  { size, aligned }: { size: number; aligned: boolean },
): { shares: Tensor; known: Tensor } {
  const length = masks.shape[2];
  const side = Math.sqrt(length - header);
  const rows = gather(masks, matches).reshape([-1, 1, length]);
  const [offset, scale] = [0, 2].map((at) =>
    concat([rows.slice(2, at, at + 2), rows.slice(2, at, at + 2)], 2),
  );
  const inTile = boxes
    .reshape([-1, 1, 4])
    .add(aligned ? 0 : 0.5)
    .mul(scale)
    .add(offset);
  const known = rows.slice(2, 2, 3).reshape([-1, 1]).greater(0);
  const tiles = rows.slice(2, header, length).reshape([-1, side, side, 1]);
  const shares = roiAlign([tiles], inTile, where(known, 0, -1).cast('i32'), {
    size,
    scales: [1],
    samples: 0,
  });
  return { shares: shares.reshape([-1, size, size]), known: known.reshape([-1]) };
}
