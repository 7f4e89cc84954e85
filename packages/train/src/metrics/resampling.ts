import { Random } from '@det/core';
import type { Outcomes } from './precision-curve.ts';
import type { Ranking } from './ranking.ts';

/** A split whose detections have been matched, with its images numbered from 0. */
export interface MatchedSplit {
  ranking: Ranking;
  outcomes: Outcomes;
  /** How many IoU thresholds `outcomes` speaks for. */
  thresholds: number;
  images: number;
  /** For each class, the image of each object that has to be found. */
  objectImages: number[][];
}

/** One class's detections, best first, down to its last hit. Those below it cannot change its AP. */
interface ClassHits {
  objectImages: number[];
  detectionImages: Int32Array;
  /** For each IoU threshold, the places of the hits, and as `~place` those of the detections that it ignores. */
  marks: Int32Array[];
}

function gatherClass(
  { ranking, outcomes, thresholds, objectImages }: MatchedSplit,
  classId: number,
): ClassHits {
  const { hits, ignored } = outcomes;
  const everyBit = 2 ** thresholds - 1;
  const ranked = ranking.order.subarray(ranking.classStarts[classId], ranking.classStarts[classId + 1]);
  const counted = ranked
    .subarray(0, ranked.findLastIndex((detection) => hits[detection] !== 0) + 1)
    .filter((detection) => (ignored[detection] & everyBit) !== everyBit);
  const marks = Array.from({ length: thresholds }, (): number[] => []);
  counted.forEach((detection, place) => {
    if ((hits[detection] | ignored[detection]) === 0) return;
    for (let index = 0; index < thresholds; index++) {
      if ((hits[detection] >> index) & 1) marks[index].push(place);
      else if ((ignored[detection] >> index) & 1) marks[index].push(~place);
    }
  });
  return {
    objectImages: objectImages[classId],
    detectionImages: counted.map((detection) => ranking.images[detection]),
    marks: marks.map((places) => Int32Array.from(places)),
  };
}

/** The area under a class's interpolated precision curves, or NaN if it has no object. `kept` is scratch space. */
function weightedAp(
  { objectImages, detectionImages, marks }: ClassHits,
  copies: Int32Array,
  kept: Int32Array,
): number {
  let objects = 0;
  for (let at = 0; at < objectImages.length; at++) objects += copies[objectImages[at]];
  for (let place = 0; place < detectionImages.length; place++)
    kept[place + 1] = kept[place] + copies[detectionImages[place]];
  let area = 0;
  for (const places of marks) {
    let found = 0;
    let ignored = 0;
    for (let at = 0; at < places.length; at++) {
      const place = places[at];
      if (place < 0) ignored += copies[detectionImages[~place]];
      else found += copies[detectionImages[place]];
    }
    // From the lowest score up, so that each hit has seen the best precision at any higher recall.
    let precision = 0;
    for (let at = places.length - 1; found > 0; at--) {
      const place = places[at];
      if (place < 0) {
        ignored -= copies[detectionImages[~place]];
        continue;
      }
      const count = copies[detectionImages[place]];
      precision = Math.max(precision, found / (kept[place + 1] - ignored));
      area += count * precision;
      found -= count;
    }
  }
  return area / (objects * marks.length);
}

/**
 * A function that gives the split's AP as if it held `copies[image]` of each image, without matching again. That is
 * the whole area under the curves, averaged over the classes that still have objects, or NaN when none has.
 */
export function reweighter(split: MatchedSplit): (copies: Int32Array) => number {
  const classes = split.objectImages.flatMap((images, classId) =>
    images.length > 0 ? gatherClass(split, classId) : [],
  );
  const kept = new Int32Array(
    1 + classes.reduce((most, one) => Math.max(most, one.detectionImages.length), 0),
  );
  return (copies) => {
    const aps = classes.map((one) => weightedAp(one, copies, kept)).filter((ap) => !Number.isNaN(ap));
    return aps.reduce((sum, ap) => sum + ap, 0) / aps.length;
  };
}

const resamples = 200;

/**
 * How far AP moves in each of 200 draws of the split's images with replacement. The draws depend only on the number
 * of images, so those of two models on one split are paired. A draw without any object is left out.
 */
export function resampleAp(split: MatchedSplit): number[] {
  const apOf = reweighter(split);
  const copies = new Int32Array(split.images).fill(1);
  const whole = apOf(copies);
  const random = new Random('bootstrap');
  return Array.from({ length: resamples }, () => {
    copies.fill(0);
    for (let draw = 0; draw < split.images; draw++) copies[Math.floor(random.next() * split.images)]++;
    return apOf(copies) - whole;
  }).filter((shift) => !Number.isNaN(shift));
}
