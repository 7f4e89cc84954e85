// Chooses each layer's grid from the values that its input takes on some photos.
//
// A channel's grid depends only on the map that holds it. So the layers that read one map agree on its grid, and the
// compiler can store it as bytes.

import { concat, type Tensor, type Variable } from '@det/core';
import { type Grid, type Layer, partsOf } from '@det/core/internal';
import type { Detector } from '../inference/detector.ts';
import { type Photo, runTrials } from './trial.ts';

/** What is known of a layer's input, for each channel. */
export interface LayerInput {
  readonly grid: Grid;
  readonly means: Float64Array;
  readonly variances: Float64Array;
  /** The values of a filter that lie side by side in a patch. */
  readonly runLength: number;
  /** The multiplications for one photo. */
  readonly products: number;
}

/** The share of the photos whose extremes set a channel's range. */
const extremeShare = 0.04;
/** How far a channel's range moves toward its whole map's, on a logarithmic scale. */
const widening = 0.35;

/** The rows of a summary. The last is the largest value of the channel's whole map, in magnitude. */
const [low, high, mean, square, reach] = [0, 1, 2, 3, 4];
const rows = 5;

/** [pixels, C] → [rows, C] */
function summarise(map: Tensor): Tensor {
  const [lows, highs] = [map.neg().max(0).neg(), map.max(0)];
  const furthest = highs.maximum(lows.neg()).max().broadcastTo(highs.shape);
  return concat([lows, highs, map.mean(0), map.square().mean(0), furthest], 0).reshape([rows, -1]);
}

function summariseInput({ node }: Layer): Tensor {
  const x = node.input(0);
  const parts = partsOf(x) ?? [{ holder: x, shape: x.shape, first: 0, channels: x.shape[3] }];
  const each = parts.map(({ holder, shape, first, channels }) =>
    summarise(holder.reshape([-1, shape[3]])).slice(1, first, first + channels),
  );
  return concat(each, 1);
}

/** The mean of the largest few, which one odd photo moves less than it does the largest. */
function upperEnd(values: number[]): number {
  const top = values.sort((a, b) => b - a).slice(0, Math.ceil(values.length * extremeShare));
  return Math.max(top.reduce((sum, value) => sum + value) / top.length, 0);
}

/** `summaries` has one for each photo and each use of the layer. */
function describeInput(summaries: readonly Float32Array[]): Pick<LayerInput, 'grid' | 'means' | 'variances'> {
  const channels = summaries[0].length / rows;
  const [steps, zeros] = [new Float32Array(channels), new Float32Array(channels)];
  const [means, variances] = [new Float64Array(channels), new Float64Array(channels)];
  for (let channel = 0; channel < channels; channel++) {
    const seen = (row: number): number[] => summaries.map((summary) => summary[row * channels + channel]);
    const average = (row: number): number => seen(row).reduce((sum, value) => sum + value) / summaries.length;
    const [below, above] = [upperEnd(seen(low).map((value) => -value)), upperEnd(seen(high))];
    // A channel that was quiet on these photos may not be on others, so it gets a share of its map's range.
    const whole = Math.max(upperEnd(seen(reach)), 1e-12);
    const own = Math.max(below + above, whole / 256);
    const range = Math.max(own, own * (whole / own) ** widening);
    steps[channel] = range / 255;
    zeros[channel] = Math.min(Math.ceil((255 * below) / own), 255);
    means[channel] = average(mean);
    variances[channel] = Math.max(average(square) - means[channel] ** 2, 0) + steps[channel] ** 2;
  }
  return { grid: { steps, zeros }, means, variances };
}

/**
 * The input of each weight that detection uses in a layer. It is undefined where the layer skips some of its input, or
 * where that is not finite.
 */
export async function observeInputs(
  detector: Detector,
  photos: readonly Photo[],
  onPhoto: () => void,
): Promise<Map<Variable, LayerInput | undefined>> {
  const uses = new Map<Variable, Layer[]>();
  const isObservable = (layers: readonly Layer[]): boolean =>
    layers.every(({ node, skips }) => !skips && node.input(0).shape[3] === layers[0].node.input(0).shape[3]);
  const summaries = new Map<Variable, Float32Array[]>();
  const trials = runTrials(detector, photos, (all) => {
    for (const [weight, layers] of all) uses.set(weight, layers);
    const observable = [...all].filter(([, layers]) => isObservable(layers));
    return new Map(observable.map(([weight, layers]) => [weight, concat(layers.map(summariseInput), 0)]));
  });
  for await (const trial of trials) {
    for (const [weight, figures] of trial) {
      const size = rows * (uses.get(weight) as Layer[])[0].node.input(0).shape[3];
      if (!summaries.has(weight)) summaries.set(weight, []);
      for (let at = 0; at < figures.length; at += size)
        summaries.get(weight)?.push(figures.subarray(at, at + size));
    }
    onPhoto();
  }
  const describe = (weight: Variable, layers: readonly Layer[]): LayerInput | undefined => {
    const seen = summaries.get(weight);
    if (!seen?.every((summary) => summary.every(Number.isFinite))) return undefined;
    const { node } = layers[0];
    return {
      ...describeInput(seen),
      runLength: node.input(1).shape[2] * node.input(1).shape[3],
      products: layers.reduce((sum, { node }) => sum + (node.size * weight.size) / weight.shape[0], 0),
    };
  };
  return new Map([...uses].map(([weight, layers]) => [weight, describe(weight, layers)]));
}
