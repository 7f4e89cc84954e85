// Each edge of a box is a distribution over shifts from the same edge of a reference box. A shift is counted outward,
// and the edges come as left, top, right and bottom.
import { concat, softmax, type Tensor, tensor } from '@det/core';
import { toCentred, toCorners } from '../../parts/transformer/sets.ts';

export interface EdgeOptions {
  /** The steps between the least and the greatest shift. A distribution has one more bin. */
  bins: number;
  /** The greatest shift but one, as a share of the reference box's side. The greatest is twice that. */
  reach: number;
  /** The higher, the more the bins crowd around no shift. */
  curvature: number;
}

/** The shift of each bin, as a share of the reference box's side. */
function shiftsOf({ bins, reach, curvature }: EdgeOptions): number[] {
  const half = bins / 2;
  return Array.from({ length: bins + 1 }, (_, bin) => {
    const steps = Math.abs(bin - half);
    const size =
      steps === half ? 2 * reach : ((reach * curvature + 1) ** (steps / (half - 1)) - 1) / curvature;
    return Math.sign(bin - half) * size;
  });
}

/** How far each coordinate of the corners moves for a shift of 1. */
function outward(centred: Tensor): Tensor {
  const sides = centred.slice(-1, 2, 4);
  return concat([sides.neg(), sides], -1);
}

/** The centred boxes [N, Q, 4] that the logits `edges` [N, Q, 4, bins + 1] expect around a centred `reference`. */
export function decodeEdges(edges: Tensor, reference: Tensor, options: EdgeOptions): Tensor {
  const shifts = softmax(edges)
    .mul(tensor(shiftsOf(options)))
    .sum(3);
  return toCentred(toCorners(reference).add(shifts.mul(outward(reference))));
}

/** The distributions [N, Q, 4, bins + 1] that give `corners` or come nearest, each on two neighbouring bins. */
export function encodeEdges(corners: Tensor, reference: Tensor, options: EdgeOptions): Tensor {
  const shifts = shiftsOf(options);
  const wanted = corners
    .sub(toCorners(reference))
    .div(outward(reference.maximum(1e-16)))
    .clamp(shifts[0], shifts[options.bins])
    .unsqueeze(3);
  const gapTo = (side: number): Tensor =>
    tensor(shifts.map((shift, bin) => (shifts[bin + side] ?? shift + side) - shift));
  const distances = wanted.sub(tensor(shifts));
  return distances
    .div(gapTo(1))
    .maximum(distances.div(gapTo(-1)))
    .neg()
    .add(1)
    .relu();
}
