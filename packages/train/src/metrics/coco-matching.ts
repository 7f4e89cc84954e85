import type { LabelledObject } from '../data/dataset.ts';
import type { Geometry } from '../geometry/overlaps.ts';
import type { Outcomes } from './precision-curve.ts';
import type { Ranking } from './ranking.ts';

/** Square pixels; both ends belong to the range. */
export type AreaRange = readonly [least: number, most: number];

const contains = (range: AreaRange, area: number) => area >= range[0] && area <= range[1];

/** Whether an object has to be found when scoring this size range. */
export function isRequired(object: LabelledObject, range: AreaRange): boolean {
  return !object.crowd && contains(range, object.area);
}

/** The objects that a detection overlaps enough to match at some threshold. */
interface Candidates {
  objects: number[];
  overlaps: number[];
}

/** Most detections overlap nothing. Setting them aside once spares every threshold and size range the work. */
function findCandidates(
  detection: number,
  objects: readonly number[],
  geometry: Geometry,
  leastOverlap: number,
): Candidates | undefined {
  let candidates: Candidates | undefined;
  for (const object of objects) {
    const overlap = geometry.overlap(detection, object);
    if (overlap < leastOverlap) continue;
    candidates ??= { objects: [], overlaps: [] };
    candidates.objects.push(object);
    candidates.overlaps.push(overlap);
  }
  return candidates;
}

/** The best free object, or −1. A required object beats any ignored one, and the later of two equals wins. */
function bestMatch(
  { objects, overlaps }: Candidates,
  threshold: number,
  bit: number,
  taken: Uint16Array,
  required: Uint8Array,
): number {
  let best = -1;
  let bestOverlap = 0;
  let bestRequired = 0;
  for (let index = 0; index < objects.length; index++) {
    const object = objects[index];
    if (overlaps[index] < threshold || taken[object] & bit || required[object] < bestRequired) continue;
    if (required[object] === bestRequired && overlaps[index] < bestOverlap) continue;
    best = object;
    bestOverlap = overlaps[index];
    bestRequired = required[object];
  }
  return best;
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
    const required = new Uint8Array(objects.length).map((_, object) =>
      Number(isRequired(objects[object], range)),
    );
    const [hits, ignored] = [2 * at, 2 * at + 1].map((part) =>
      all.subarray(part * count, (part + 1) * count),
    );
    ignoreOutside(range, detectionAreas, ranking, ignored);
    return { required, taken: new Uint16Array(objects.length), hits, ignored };
  });
  function match(detection: number, candidates: Candidates): void {
    for (const { required, taken, hits, ignored } of ofRanges) {
      for (let index = 0; index < capped.length; index++) {
        const bit = 1 << index;
        const object = bestMatch(candidates, capped[index], bit, taken, required);
        if (object < 0) continue;
        if (!objects[object].crowd) taken[object] |= bit;
        if (required[object]) hits[detection] |= bit;
        else ignored[detection] |= bit;
      }
      ignored[detection] &= ~hits[detection];
    }
  }
  for (const group of groups()) {
    for (const detection of group.detections) {
      const candidates = findCandidates(detection, group.objects, geometry, leastOverlap);
      if (candidates) match(detection, candidates);
    }
  }
  return ofRanges;
}
