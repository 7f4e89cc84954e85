// Pooling of whole cells. Each function takes `map` [N, H, W, C], `boxes` [N, R, 4] in image pixels, and `valid`
// [N, R], which is 0 for padding. Padding, and bins outside the map, give zeros. The boxes get no gradient.
import { bottomRight, topLeft } from '../boxes/geometry.ts';
import { where } from '../graph/elementwise.ts';
import { concat } from '../graph/layout.ts';
import type { Primitive } from '../graph/primitive.ts';
import { checkShape } from '../graph/shape.ts';
import { expectTensor, Tensor } from '../graph/tensor.ts';

export interface RoiPoolOptions {
  /** The side of the output, in bins. */
  size: number;
  /** The map's pixels to one pixel of the image. */
  scale: number;
}

const pooling: Primitive = {
  kind: 'kernel',
  name: 'roiPool',
  gradient(gradient, node) {
    const [cells, map] = [node.input(0), node.input(1)];
    return new Tensor(
      { kind: 'kernel', name: 'roiPoolGradient' },
      [cells, gradient, map],
      map.shape,
      'f32',
      node.attributes,
    );
  },
};

interface Binning {
  scale: number;
  sides: readonly number[];
  /** The first cell of a region from its top left corner on the map, and one past its last from its bottom right. */
  first(corner: Tensor): Tensor;
  end(corner: Tensor): Tensor;
  average?: boolean;
  sensitive?: boolean;
}

/** Whole numbers up to this are exact in float32. */
const farthestCell = 2 ** 23;

/** Halves round away from zero, as in C. */
const nearest = (x: Tensor): Tensor =>
  x
    .abs()
    .add(0.5)
    .floor()
    .mul(where(x.less(0), -1, 1));

/** How many of a position-sensitive map's channels are each bin's. */
export function channelsOfBin(op: string, depth: number, bins: number): number {
  if (depth % bins === 0) return depth / bins;
  throw new Error(`${op}: the map's ${depth} channels do not divide among ${bins} bins`);
}

/** Gives [N·R, bins, C]. */
function poolCells(op: string, map: Tensor, boxes: Tensor, valid: Tensor, binning: Binning): Tensor {
  const { scale, sides, average = false, sensitive = false } = binning;
  const [batch, regions] = expectTensor(op, 'boxes', boxes, 'f32', [-1, -1, 4]);
  expectTensor(op, 'valid', valid, 'f32', [batch, regions]);
  const [, , , depth] = expectTensor(op, 'the map', map, 'f32', [batch, -1, -1, -1]);
  if (sides.length === 0 || !sides.every((side) => Number.isInteger(side) && side >= 1)) {
    throw new Error(
      `${op}: a side must be a whole number of bins, at least 1, but got [${sides.join(', ')}]`,
    );
  }
  const bins = sides.reduce((sum, side) => sum + side * side, 0);
  const onMap = boxes.mul(scale).clamp(-farthestCell, farthestCell);
  const first = binning.first(topLeft(onMap));
  const cells = concat([first, binning.end(bottomRight(onMap)).maximum(first.add(1))], 2);
  return new Tensor(
    pooling,
    [where(valid.unsqueeze(-1), cells, 0).cast('i32'), map],
    checkShape(op, [batch * regions, bins, sensitive ? channelsOfBin(op, depth, bins) : depth]),
    'f32',
    { sides, average: Number(average), sensitive: Number(sensitive) },
  );
}

const asGrids = (pooled: Tensor, side: number): Tensor =>
  pooled.reshape([pooled.shape[0], side, side, pooled.shape[2]]);

/**
 * RoIPool (Girshick, 2015): the largest value in each bin of each region, or with `average` the mean, as
 * [N·R, size, size, C]. A region runs from the cell nearest to one corner through that nearest to the other.
 */
export function roiPool(
  map: Tensor,
  boxes: Tensor,
  valid: Tensor,
  { size, scale, average }: RoiPoolOptions & { average?: boolean },
): Tensor {
  const end = (corner: Tensor): Tensor => nearest(corner).add(1);
  const binning = { scale, sides: [size], first: nearest, end, average };
  return asGrids(poolCells('roiPool', map, boxes, valid, binning), size);
}

/**
 * Spatial pyramid pooling (He et al., 2015): the largest value in each bin of a grid of each of `sides`, as
 * [N·R, bins, C]. A region has the cells strictly between its corners, and at least one.
 */
export function pyramidPool(
  map: Tensor,
  boxes: Tensor,
  valid: Tensor,
  { sides, scale }: { sides: readonly number[]; scale: number },
): Tensor {
  return poolCells('pyramidPool', map, boxes, valid, {
    scale,
    sides,
    first: (corner) => corner.floor().add(1),
    end: (corner) => corner.neg().floor().neg(),
  });
}

/**
 * Position-sensitive RoI pooling (Dai et al., 2016), as [N·R, size, size, C]. The map has C channels for each bin
 * in turn, row by row, and a bin is the mean of its own. A region stops short of the cell nearest to its far corner.
 */
export function positionSensitivePool(
  map: Tensor,
  boxes: Tensor,
  valid: Tensor,
  { size, scale }: RoiPoolOptions,
): Tensor {
  const binning = { scale, sides: [size], first: nearest, end: nearest, average: true, sensitive: true };
  return asGrids(poolCells('positionSensitivePool', map, boxes, valid, binning), size);
}
