import type { Keypoint } from '@det/models';
import type { LabelledKeypoint } from '../data/dataset.ts';
import type { Verdict } from './verdicts.ts';

/** How well one keypoint is placed, in the objects that were found. */
export interface KeypointErrors {
  name: string;
  /** How many of those objects have it labelled. */
  labelled: number;
  /** Pixels from its label. */
  median: number;
  /** Nine in ten are within this many pixels. */
  ninthDecile: number;
  /** How many lie nearer to another point's label than to their own, as when left and right are swapped. */
  confused: number;
}

export const distance = (a: { x: number; y: number }, b: { x: number; y: number }): number =>
  Math.hypot(a.x - b.x, a.y - b.y);

/** Each labelled point of a right detection's object, with the detection's point of that name. */
export function pairPoints({ keypoints = [], trueKeypoints = [] }: Verdict): [Keypoint, LabelledKeypoint][] {
  const found = new Map(keypoints.map((point) => [point.name, point]));
  return trueKeypoints.flatMap((label): [Keypoint, LabelledKeypoint][] => {
    const point = found.get(label.name);
    return point ? [[point, label]] : [];
  });
}

/** The farthest that a point lies from its label, in diagonals of its box. */
export function worstMiss(verdicts: readonly Verdict[]): number {
  let worst = 0;
  for (const verdict of verdicts) {
    const { x1, y1, x2, y2 } = verdict.box;
    for (const pair of pairPoints(verdict))
      worst = Math.max(worst, distance(...pair) / Math.hypot(x2 - x1, y2 - y1));
  }
  return worst;
}

/** One entry for each keypoint that was both labelled and predicted, the worst first. */
export function measureKeypoints(verdicts: readonly Verdict[]): KeypointErrors[] {
  const tallies = new Map<string, { misses: number[]; confused: number }>();
  for (const verdict of verdicts) {
    for (const [point, label] of pairPoints(verdict)) {
      const tally = tallies.get(point.name) ?? { misses: [], confused: 0 };
      const miss = distance(point, label);
      if (tally.misses.push(miss) === 1) tallies.set(point.name, tally);
      if (verdict.trueKeypoints?.some((other) => distance(point, other) < miss)) tally.confused++;
    }
  }
  const errors = [...tallies].map(([name, { misses, confused }]) => {
    const sorted = Float64Array.from(misses).sort();
    const [median, ninthDecile] = [0.5, 0.9].map((share) => sorted[Math.ceil(share * sorted.length) - 1]);
    return { name, labelled: sorted.length, median, ninthDecile, confused };
  });
  return errors.sort((a, b) => b.median - a.median);
}
