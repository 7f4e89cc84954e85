// Where a heat map is highest once it is doubled bilinearly and then enlarged bicubically, as in Mask R-CNN's reference
// code. The enlarged map would be as large as its box, so only the places near the best cells are computed.
import { arange, concat, gather, softmax, type Tensor, tensor, topK, where } from '@det/core';

/** The distances between the places that each round of the search tries, in cells of the map. */
const strides = [1 / 4, 1 / 12, 1 / 36];
const tries = [-2, -1, 0, 1, 2];
/** A point's score is the probability within this many cells of it, along each axis. */
const scoreReach = 3;

/** Keys' kernel with a = −0.75, as in PyTorch and OpenCV. */
function cubic(distance: Tensor): Tensor {
  const x = distance.abs().minimum(2);
  const near = x.mul(1.25).sub(2.25).mul(x.square()).add(1);
  return where(x.less(1), near, x.sub(1).mul(x.sub(2).square()).mul(-0.75));
}

const taps = [-1, 0, 1, 2];

/** [taps, count]: the weights of the cells around places that lie `fractions` [count] past a cell. */
function weightsAt(fractions: Tensor): Tensor {
  // A cell gives these shares to four cells of the doubled map.
  const shares = tensor([0.25, 0.75, 0.75, 0.25], [4, 1, 1]);
  const offsets = [-1.5, -0.5, 0.5, 1.5].flatMap((offset) => taps.map((tap) => offset - 2 * tap));
  return cubic(fractions.mul(2).add(tensor(offsets, [4, taps.length, 1])))
    .mul(shares)
    .sum(0);
}

/** `maps` [B, rows, columns] between their rows, at `places` [B, S], as [B, S, columns]. Row 0 is at 0. */
function sampleRows(maps: Tensor, places: Tensor): Tensor {
  const [, rows] = maps.shape;
  const weights = weightsAt(places.sub(places.floor()).reshape([-1]));
  return taps
    .map((tap, at) => {
      const row = places
        .floor()
        .add(tap)
        .clamp(0, rows - 1)
        .cast('i32');
      return gather(maps, row).mul(weights.slice(0, at, at + 1).reshape([...places.shape, 1]));
    })
    .reduce((sum, term) => sum.add(term));
}

/** For each of C grids on each of `maps` [B, side, side], whose places are [B·C, S]: its values [B·C, S·S], by column. */
function sampleGrids(maps: Tensor, xs: Tensor, ys: Tensor): Tensor {
  const [count, , side] = maps.shape;
  const [grids] = xs.shape;
  const rows = sampleRows(maps, ys.reshape([count, -1])).reshape([grids, -1, side]);
  return sampleRows(rows.transpose([0, 2, 1]), xs).reshape([grids, -1]);
}

export interface PeakOptions {
  /** [B, 2]: the enlarged maps' width and height. */
  sizes: Tensor;
  /** From how many cells the search starts. With more than one, the cells are judged on the enlarged map. */
  starts: number;
}

/** The best pixel's centre in each of `maps` [B, side, side], as shares [B, 2] of its width and height. */
export function findPeaks(maps: Tensor, { sizes, starts }: PeakOptions): Tensor {
  const [count, side] = maps.shape;
  const toCells = (pixels: Tensor, size: Tensor): Tensor => pixels.add(0.5).mul(side).div(size).sub(0.5);
  const extents = [0, 1].map((axis) => sizes.slice(1, axis, axis + 1));
  // The pixel at the centre of each cell.
  const centres = extents.map((size) => arange(side).cast('f32').add(0.5).mul(size).div(side).floor());
  const [centreXs, centreYs] = centres.map((pixels, axis) => toCells(pixels, extents[axis]));
  const byColumn = starts > 1 ? sampleGrids(maps, centreXs, centreYs) : maps.transpose([0, 2, 1]);
  /** The x and y of the `picks` i32 [B, K] among grids' values. */
  const pixelsAt = ([xs, ys]: Tensor[], picks: Tensor): Tensor[] => {
    const columns = picks.div(ys.shape[1]);
    return [gather(xs, columns), gather(ys, picks.sub(columns.mul(ys.shape[1])))];
  };

  const ofStarts = extents.map((size) => size.broadcastTo([count, starts]).reshape([-1, 1]));
  let best = pixelsAt(centres, topK(byColumn.reshape([count, -1]), starts));
  let heights = maps;
  for (const stride of strides) {
    const grids = ofStarts.map((size, axis) => {
      const step = size
        .mul(stride / side)
        .add(0.5)
        .floor()
        .maximum(1);
      const pixels = best[axis].reshape([-1, 1]).add(step.mul(tensor(tries, [tries.length])));
      return pixels.clamp(0, size.sub(1));
    });
    heights = sampleGrids(maps, toCells(grids[0], ofStarts[0]), toCells(grids[1], ofStarts[1]));
    best = pixelsAt(grids, topK(heights, 1));
  }
  const winners = topK(heights.max(1).reshape([count, starts]), 1);
  const pixels = best.map((each) => gather(each.reshape([count, starts]), winners));
  return concat(pixels, 1).add(0.5).div(sizes);
}

/** [B, 1]: the probability that the softmax of each of `maps` [B, side, side] gives to the cells near its `peaks` [B, 2]. */
export function scorePeaks(maps: Tensor, peaks: Tensor): Tensor {
  const [count, side] = maps.shape;
  const [across, down] = [0, 1].map((axis) => {
    const distances = peaks
      .slice(1, axis, axis + 1)
      .mul(side)
      .sub(arange(side).cast('f32').add(0.5))
      .abs();
    return distances
      .neg()
      .add(scoreReach + 0.5)
      .clamp(0, 1);
  });
  const chances = softmax(maps.reshape([count, -1])).reshape(maps.shape);
  return chances.mul(across.unsqueeze(1)).sum(2).mul(down).sum(1, { keep: true }).minimum(1);
}
