// How much each layer's rounding moves the detections, to first order. One backward pass measures all layers at once.

import { concat, gradients, Random, type Tensor, tensor, type Variable } from '@det/core';
import type { Grid } from '@det/core/internal';
import type { Detector } from '../inference/detector.ts';
import type { Predictions } from '../network/network.ts';
import type { Rounded } from './round.ts';
import { type Photo, runTrials } from './trial.ts';

/** A side that moves by a tenth of its box counts as much as a score that moves by this many tenths. */
const sideWeight = 2;

/**
 * A mean of the scores and the boxes' sides with random signs, in which confident detections count most. So the
 * square of its error is, on average, the mean square of theirs.
 */
function mixOf({ boxes, scores }: Predictions): Tensor {
  const extents = boxes
    .slice(2, 2, 4)
    .sub(boxes.slice(2, 0, 2))
    .maximum(1)
    .detach();
  const figures = concat([scores.unsqueeze(2), boxes.div(concat([extents, extents], 2)).mul(sideWeight)], 2);
  const random = new Random(1);
  const signs = Array.from({ length: figures.size }, () => (random.next() < 0.5 ? -1 : 1));
  const weights = scores.maximum(0).detach().unsqueeze(2);
  return figures
    .mul(tensor(signs, figures.shape))
    .mul(weights)
    .sum()
    .div(weights.square().sum().add(1e-6).sqrt());
}

/** To first order, the square of the change that `error` causes where the gradient is `slope`. */
const noiseOf = (slope: Tensor, error: Tensor): Tensor => slope.mul(error).sum().square();

function errorOnGrid(x: Tensor, grid: Grid): Tensor {
  const [steps, zeros] = [tensor(grid.steps), tensor(grid.zeros)];
  return x.div(steps).add(0.5).floor().add(zeros).clamp(0, 255).sub(zeros).mul(steps).sub(x);
}

/** For each of the `rounded` weights, the mean square of the error that it and its input's grid would cause. */
export async function measureNoise(
  detector: Detector,
  photos: readonly Photo[],
  rounded: ReadonlyMap<Variable, Rounded>,
  onPhoto: () => void,
): Promise<Map<Variable, number>> {
  const moved = new Map([...rounded].map(([weight, { values }]) => [weight, tensor(values, weight.shape)]));
  const trials = runTrials(detector, photos, (all, found) => {
    const layers = [...rounded.keys()].flatMap((weight) => all.get(weight) ?? []);
    const slopes = gradients(mixOf(found), [
      ...layers.map(({ node }) => node),
      ...layers.map(({ weight }) => weight),
    ]);
    const noises = new Map<Variable, Tensor>();
    layers.forEach(({ node, weight }, index) => {
      const { grid } = (rounded.get(weight) as Rounded).rounding;
      // The input's whole gradient would also hold the shares of its other readers.
      const ofInput = node.primitive.gradient?.(slopes[index], node, 0) as Tensor;
      const earlier =
        noises.get(weight) ??
        noiseOf(slopes[layers.length + index], (moved.get(weight) as Tensor).sub(weight));
      noises.set(weight, earlier.add(noiseOf(ofInput, errorOnGrid(node.input(0), grid as Grid))));
    });
    return noises;
  });
  const noises = new Map<Variable, number>();
  for await (const trial of trials) {
    for (const [weight, [noise]] of trial)
      noises.set(weight, (noises.get(weight) ?? 0) + noise / photos.length);
    onPhoto();
  }
  return noises;
}
