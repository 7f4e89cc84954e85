import type { LabelledObject } from '../data/dataset.ts';
import type { Geometry, ScoredObject } from '../geometry/overlaps.ts';
import type { Outcomes } from './precision-curve.ts';
import type { Group, Ranking } from './ranking.ts';

/** Square pixels; both ends belong to the range. */
export type AreaRange = readonly [least: number, most: number];

const contains = (range: AreaRange, area: number) => area >= range[0] && area <= range[1];

/** Whether an object has to be found when scoring this size range. */
export function isRequired(object: ScoredObject, range: AreaRange): boolean {
  return !object.crowd && !object.ignored && contains(range, object.area);
}

/** The objects that one detection overlaps enough to match at some threshold. Its arrays serve every detection in turn. */
class Candidates {
  count = 0;
  readonly objects: number[] = [];
  readonly overlaps: number[] = [];
  /** A bit for each threshold that the overlap reaches. */
  readonly reached: number[] = [];

  add(object: number, overlap: number, thresholds: readonly number[]): void {
    let reached = 0;
    for (let index = 0; index < thresholds.length; index++)
      reached |= +(overlap >= thresholds[index]) << index;
    this.objects[this.count] = object;
    this.overlaps[this.count] = overlap;
    this.reached[this.count++] = reached;
  }

  /**
   * The place of the best that is free at any of the `open` thresholds, or −1. A required object beats any ignored one,
   * and the later of two equals wins.
   */
  best(open: number, taken: Uint16Array, required: Uint8Array): number {
    const { objects, overlaps, reached } = this;
    let best = -1;
    for (let at = 0; at < this.count; at++) {
      if ((reached[at] & open & ~taken[objects[at]]) === 0) continue;
      if (best < 0 || (required[objects[at]] - required[objects[best]] || overlaps[at] - overlaps[best]) >= 0)
        best = at;
    }
    return best;
  }
}

/** The matching of one size range so far, with a bit for each threshold. */
interface RangeMatching extends Outcomes {
  required: Uint8Array;
  taken: Uint16Array;
}

/** Matches at all thresholds at once: the best object is the best at each threshold where it is free. */
function match(
  detection: number,
  candidates: Candidates,
  crowds: Uint8Array,
  { required, taken, hits, ignored }: RangeMatching,
): void {
  for (let open = -1; ; ) {
    const best = candidates.best(open, taken, required);
    if (best < 0) break;
    const object = candidates.objects[best];
    const won = candidates.reached[best] & open & ~taken[object];
    open &= ~won;
    if (!crowds[object]) taken[object] |= won;
    if (required[object]) hits[detection] |= won;
    else ignored[detection] |= won;
  }
  ignored[detection] &= ~hits[detection];
}

function flagsOf(objects: readonly LabelledObject[], test: (object: LabelledObject) => unknown): Uint8Array {
  const flags = new Uint8Array(objects.length);
  for (let at = 0; at < flags.length; at++) if (test(objects[at])) flags[at] = 1;
  return flags;
}

function ignoreOutside(
  [least, most]: AreaRange,
  areas: Float64Array,
  { ranks, limit }: Ranking,
  ignored: Uint16Array,
): void {
  // Sizes follow no pattern, so a branch would often be mispredicted.
  for (let at = 0; at < areas.length; at++)
    ignored[at] = -(+(areas[at] < least) | +(areas[at] > most) | +(ranks[at] >= limit));
}

/**
 * COCO's greedy matching at up to 16 IoU thresholds; the result has one entry for each size range.
 * A detection is ignored when it matches an ignored object, or matches nothing and is outside the range.
 */
export function matchCoco(
  ranking: Ranking,
  geometry: Geometry,
  thresholds: readonly number[],
  ranges: readonly AreaRange[],
): Outcomes[] {
  const { objects, groups } = ranking;
  const { detectionAreas } = geometry;
  // The cap lets identical shapes match at a threshold of 1 despite rounding.
  const capped = thresholds.map((threshold) => Math.min(threshold, 1 - 1e-10));
  const leastOverlap = Math.min(...capped);
  const count = detectionAreas.length;
  const all = new Uint16Array(2 * ranges.length * count);
  const ofRanges = ranges.map((range, at) => {
    const required = flagsOf(objects, (object) => isRequired(object, range));
    const [hits, ignored] = [2 * at, 2 * at + 1].map((part) =>
      all.subarray(part * count, (part + 1) * count),
    );
    ignoreOutside(range, detectionAreas, ranking, ignored);
    return { required, taken: new Uint16Array(objects.length), hits, ignored };
  });
  const crowds = flagsOf(objects, ({ crowd }) => crowd);
  const candidates = new Candidates();
  function matchGroup({ objects, detections }: Group): void {
    for (let rank = 0; rank < detections.length; rank++) {
      candidates.count = 0;
      for (let at = 0; at < objects.length; at++) {
        const overlap = geometry.overlap(detections[rank], objects[at]);
        if (overlap >= leastOverlap) candidates.add(objects[at], overlap, capped);
      }
      // Most detections overlap nothing.
      if (candidates.count === 0) continue;
      for (let at = 0; at < ofRanges.length; at++) match(detections[rank], candidates, crowds, ofRanges[at]);
    }
  }
  for (const group of groups()) matchGroup(group);
  return ofRanges;
}
