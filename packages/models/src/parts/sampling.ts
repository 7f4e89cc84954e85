import { concat, gather, NOTHING, type Tensor, topK, uniform, where } from '@det/core';

export interface SamplingOptions {
  /** How many to draw for each image. */
  count: number;
  /** The largest share of them that may be positive. Negatives fill the rest. */
  positiveFraction: number;
  /** Keeps this draw independent of others from the same seeds. */
  stream: number;
  /** [N, boxes]: 1 for the boxes that are drawn first. The others only make up a shortfall. */
  preferred?: Tensor;
}

/** Draws from `matches` i32 [N, boxes] without replacement. Gives i32 [N, count]: positives first, padded with −1. */
export function sampleBalanced(
  matches: Tensor,
  seeds: Tensor,
  { count, positiveFraction, stream, preferred }: SamplingOptions,
): Tensor {
  const draws = uniform(seeds, matches.shape[1], stream);
  const keys = preferred ? draws.add(preferred) : draws;
  const draw = (eligible: Tensor, most: number): Tensor => topK(where(eligible, keys, -Infinity), most);
  const drawn = concat(
    [
      draw(matches.greaterEqual(0), Math.floor(count * positiveFraction)),
      draw(matches.equal(NOTHING), count),
    ],
    1,
  );
  // Equal scores keep their order, so this closes the gap that too few positives leave.
  return gather(drawn, topK(drawn.greaterEqual(0), count, 0));
}
