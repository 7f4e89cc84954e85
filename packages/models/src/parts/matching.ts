import { match, type Tensor } from '@det/core';
import type { Targets } from '../network/network.ts';

/**
 * For `boxes` [N or 1, K, 4], i32 [N, K]: the object that overlaps each most, if by this `iou` or more. The others
 * are `IGNORED` where most of the box lies in a crowd, and `NOTHING` elsewhere.
 */
export const matchFrom = (iou: number, boxes: Tensor, targets: Pick<Targets, 'boxes' | 'labels'>): Tensor =>
  match(boxes, targets.boxes, targets.labels, { positive: iou, negative: iou, keepBest: false });
