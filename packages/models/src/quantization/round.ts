// Rounds a weight [filters, …] to whole numbers with a scale for each filter.

import type { Rounding } from '@det/core/internal';
import { fromNumbers } from '../weights/rounded.ts';
import type { LayerInput } from './ranges.ts';

export interface Rounded {
  readonly rounding: Rounding;
  /** What the whole numbers stand for. */
  readonly values: Float32Array;
}

/** To the nearest numbers, for a layer that multiplies in floats. */
export function roundPlainly(weight: Float32Array, filters: number, bits: 8 | 16): Rounded {
  const length = weight.length / filters;
  const numbers = new Int16Array(weight.length);
  const scales = new Float32Array(filters).map((_, filter) => {
    const start = filter * length;
    let reach = 0;
    for (let at = start; at < start + length; at++) reach = Math.max(reach, Math.abs(weight[at]));
    const scale = reach / (2 ** (bits - 1) - 1);
    for (let at = start; at < start + length; at++) numbers[at] = Math.round(weight[at] / scale);
    return scale;
  });
  return { rounding: { bits, scales }, values: fromNumbers(numbers, { bits, scales }) };
}

/** The limit of native/cpu/quantized/filter.h, on each weight and on the sum of each pair in a run. */
const largest = 127;

/** For each place in a filter, how far it and its partner reach together. */
function reachOfPairs(scaled: Float64Array, runLength: number, reaches: Float64Array): number {
  let furthest = 0;
  for (let run = 0; run < scaled.length; run += runLength) {
    for (let at = run; at < run + runLength; at += 2) {
      const [first, second] = [scaled[at], at + 1 < run + runLength ? scaled[at + 1] : 0];
      const reach = Math.max(Math.abs(first), Math.abs(second), Math.abs(first + second));
      reaches[at] = reaches[at + 1] = reach;
      furthest = Math.max(furthest, reach);
    }
  }
  return furthest;
}

/**
 * For 8-bit products. Errors that add up over the input's means would shift a filter's output everywhere, so each
 * rounding makes up for its share of the shift so far. This is GPTQ's rule, for inputs that are uncorrelated.
 */
export function roundForGrid(weight: Float32Array, filters: number, input: LayerInput): Rounded {
  const { grid, means, variances, runLength } = input;
  const [length, channels] = [weight.length / filters, grid.steps.length];
  const ofEach = (value: (channel: number) => number): Float64Array =>
    new Float64Array(length).map((_, at) => value(at % channels));
  const steps = ofEach((channel) => grid.steps[channel]);
  const levels = ofEach((channel) => means[channel] / grid.steps[channel]);
  const shares = ofEach((channel) => (means[channel] * grid.steps[channel]) / variances[channel]);
  for (let at = length - 1, rest = 1; at >= 0; at--) {
    rest += shares[at] * levels[at];
    shares[at] /= rest;
  }

  const [scaled, reaches] = [new Float64Array(length), new Float64Array(length + 1)];
  const numbers = new Int8Array(weight.length);
  const scales = new Float32Array(filters).map((_, filter) => {
    for (let at = 0; at < length; at++) scaled[at] = weight[filter * length + at] * steps[at];
    const scale = reachOfPairs(scaled, runLength, reaches) / largest;
    for (let at = 0, shift = 0; at < length && scale > 0; at++) {
      const exact = scaled[at] / scale;
      // The pairs near the limit stay nearest, so that the limit is reached and not passed.
      const room = reaches[at] < (largest - 2) * scale ? 0.5 : 0;
      const number = Math.round(exact - Math.min(Math.max(shift * shares[at], -room), room));
      numbers[filter * length + at] = number;
      shift += (number - exact) * levels[at];
    }
    return scale;
  });
  const rounding = { bits: 8, scales, grid } as const;
  return { rounding, values: fromNumbers(numbers, rounding) };
}
