import type { Tensor } from '@det/core';
import type { Targets } from '../../network/network.ts';

/** The batch's points, [N, G, P, 3]. */
export function keypointTargets({ keypoints }: Pick<Targets, 'keypoints'>): Tensor {
  if (keypoints) return keypoints;
  throw new Error("A keypoint head needs the objects' points, but the batch has none.");
}
