// A box's edges as distributions over whole distances, from GFL (Li et al., 2020). Distances are in strides.
import { arange, logSoftmax, softmax, type Tensor } from '@det/core';

/** How far a box reaches from its location before training. */
const firstDistance = 2;

/** The bias of a box branch's 4·`bins` outputs. For several bins it gives a geometric distribution. */
export const distanceBias = (bins: number): number | number[] =>
  bins > 1
    ? Array.from({ length: 4 * bins }, (_, at) => -(at % bins) * Math.log(1 + 1 / firstDistance))
    : firstDistance;

/** A box branch's outputs [N, K, 4·bins] as distances [N, K, 4]: the mean of each edge's distribution. */
export function distancesOf(outputs: Tensor): Tensor {
  const [batch, count, width] = outputs.shape;
  if (width === 4) return outputs;
  return softmax(outputs.reshape([batch, count, 4, -1]))
    .mul(arange(width / 4).cast('f32'))
    .sum(3);
}

/** Distribution focal loss, [N, K]: the cross-entropy of `outputs` [N, K, 4·bins] with the two bins around `wanted`. */
export function distributionLoss(outputs: Tensor, wanted: Tensor): Tensor {
  const bins = outputs.shape[2] / 4;
  const shares = wanted
    .clamp(0, bins - 1.01)
    .unsqueeze(3)
    .sub(arange(bins).cast('f32'))
    .abs()
    .neg()
    .add(1)
    .relu();
  return logSoftmax(outputs.reshape(shares.shape)).mul(shares).sum(3).neg().mean(2);
}
