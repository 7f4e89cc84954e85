import { focalLoss, gather, IGNORED, oneHot, type Tensor, where } from '@det/core';
import { z } from 'zod';

/** The focal loss's options, for an architecture's schema. With `gamma` 0 it is balanced cross-entropy. */
export const focalOptions = {
  /** The focal loss's weight on positives. Negatives have 1 − alpha. */
  alpha: z.number().min(0).max(1).default(0.25),
  /** The focal loss's exponent. The higher, the less easy examples count. */
  gamma: z.number().min(0).default(2),
};

/** The bias that starts every score at `prior`, so that the background does not swamp the first steps. */
export const priorBias = (prior: number): number => Math.log(prior / (1 - prior));

/**
 * The focal loss of `logits` [N, K, classes], summed for each image, as [N]. `matches` i32 [N, K] holds each row's
 * object among `labels` i32 [N, G], `NOTHING` or `IGNORED`.
 */
export function focalClassLoss(
  logits: Tensor,
  matches: Tensor,
  labels: Tensor,
  options: { alpha: number; gamma: number },
): Tensor {
  const wanted = oneHot(gather(labels, matches), logits.shape[2]);
  return where(matches.equal(IGNORED).unsqueeze(-1), 0, focalLoss(logits, wanted, options)).sum([1, 2]);
}
