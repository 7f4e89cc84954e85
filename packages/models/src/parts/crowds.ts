import type { Tensor } from '@det/core';
import type { Targets } from '../network/network.ts';
import { matchFrom } from './matching.ts';

/** For `boxes` [N or 1, K, 4], i32 [N, K]: `IGNORED` where most of a box lies in a crowd, and `NOTHING` elsewhere. */
export const matchCrowds = (boxes: Tensor, targets: Pick<Targets, 'boxes' | 'labels'>): Tensor =>
  // No IoU reaches 2, so no object matches.
  matchFrom(2, boxes, targets);
