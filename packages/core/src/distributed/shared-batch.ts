import type { Tensor } from '../graph/tensor.ts';
import { allReduce } from '../ops/all-reduce.ts';

/** A batch of which each of several ranks has a part. */
export interface SharedBatch {
  rank: number;
  size: number;
  /** This rank's share of the images. The batch's loss is the sum of each rank's loss times its share. */
  share: number;
  /** Whether batch norm takes its statistics from the whole batch. */
  syncNorm: boolean;
}

let current: SharedBatch | undefined;

/** Inside a compiled function: `build` sees this rank's part of `batch`. */
export function inSharedBatch<Result>(batch: SharedBatch, build: () => Result): Result {
  const outer = current;
  current = batch.size > 1 ? batch : undefined;
  try {
    return build();
  } finally {
    current = outer;
  }
}

/** Nothing, unless other ranks have parts of the batch that is being traced. */
export const sharedBatch = (): SharedBatch | undefined => current;

/**
 * What to divide a sum of losses by, to get their mean over `count` things, such as positive anchors: `count`, or
 * `least` if that is more. Where ranks share the batch, the things of all count, so that the step is that of one process
 * with the whole batch. A mean over images needs none of this.
 */
export function globalCount(count: Tensor, least = 1): Tensor {
  return current ? allReduce(count.detach()).maximum(least).mul(current.share) : count.maximum(least);
}
