import { isDeepStrictEqual } from 'node:util';
import { type KeypointLayout, mirrorOf } from '@det/models';
import type { LabelledKeypoint, LabelledObject } from '../dataset.ts';

/** An object's point for each of the layout's, or nothing where it is not labelled. */
export function pointsInOrder(
  { keypoints = [] }: LabelledObject,
  { names }: KeypointLayout,
): (LabelledKeypoint | undefined)[] {
  const byName = new Map(keypoints.map((point) => [point.name, point]));
  return names.map((name) => byName.get(name));
}

/** The skeleton as COCO counts, from 1. */
export const skeletonFromOne = ({ skeleton }: KeypointLayout): number[][] =>
  skeleton.map(([from, to]) => [from + 1, to + 1]);

/** The twins, if the points' names would not tell them. */
export const unnamedMirror = ({ names, mirror }: KeypointLayout): number[] | undefined =>
  isDeepStrictEqual(mirror, mirrorOf(names)) ? undefined : mirror;
