import type { Matching } from './matching.ts';

/** How many detections were kept and were right, of how many objects, and the fractions that follow. */
export interface Tally {
  objects: number;
  detections: number;
  found: number;
  /** Null without detections. */
  precision: number | null;
  /** Null without objects. */
  recall: number | null;
  f1: number;
}

/** All classes together, keeping the scores above `threshold`. */
export interface OperatingPoint extends Tally {
  threshold: number;
}

/** What a detector has before any validation. */
const usualThreshold = 0.5;
/** Below either, the peak of F1 is noise, or lies at a threshold that buries an image in wrong boxes. */
export const leastEvidence = { f1: 0.25, found: 10 };

export const tally = (objects: number, detections: number, found: number): Tally => ({
  objects,
  detections,
  found,
  precision: detections > 0 ? found / detections : null,
  recall: objects > 0 ? found / objects : null,
  f1: found > 0 ? (2 * found) / (objects + detections) : 0,
});

/** Hundredths from `lowest` up. A file's scores may be margins or percentages, and then the steps span them. */
function candidates({ ranking }: Matching, lowest: number): number[] {
  let [least, most] = [0, 1];
  for (const { score } of ranking.detections) {
    least = Math.min(least, Math.floor(score));
    most = Math.max(most, Math.ceil(score));
  }
  const steps = Array.from({ length: 100 }, (_, step) => (100 * least + step * (most - least)) / 100);
  return least < 0 || most > 1 ? steps : [lowest, ...steps.filter((step) => step > lowest)];
}

/** How many of the rising `thresholds` a score is above. */
function thresholdsPassed(thresholds: readonly number[], score: number): number {
  let [low, high] = [0, thresholds.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (score > thresholds[middle]) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Precision, recall and F1 at rising thresholds. Matching goes by falling score, so one serves them all. */
export function sweepThresholds(matching: Matching, lowest: number): OperatingPoint[] {
  const { ranking, outcomes, counts, isRequired } = matching;
  const thresholds = candidates(matching, lowest);
  const kept = new Int32Array(thresholds.length + 1);
  const found = new Int32Array(thresholds.length + 1);
  ranking.detections.forEach(({ score }, detection) => {
    if (!counts(detection)) return;
    const passed = thresholdsPassed(thresholds, score);
    kept[passed]++;
    found[passed] += outcomes.hits[detection];
  });
  for (let passed = thresholds.length - 1; passed > 0; passed--) {
    kept[passed] += kept[passed + 1];
    found[passed] += found[passed + 1];
  }
  const objects = ranking.objects.filter(isRequired).length;
  return thresholds.map((threshold, at) => ({ threshold, ...tally(objects, kept[at + 1], found[at + 1]) }));
}

const usualPoint = (sweep: readonly OperatingPoint[]): OperatingPoint | undefined =>
  sweep.find(({ threshold }) => threshold === usualThreshold);

/** The point with the best F1. Of several, the middle one, which leaves most room for new images' scores. */
export function bestPoint(sweep: readonly OperatingPoint[]): OperatingPoint {
  const f1 = Math.max(...sweep.map((point) => point.f1));
  const usual = f1 === 0 && usualPoint(sweep);
  const equals = sweep.filter((point) => point.f1 === f1);
  return usual || equals[equals.length >> 1];
}

export const isTrusted = ({ f1, found }: Tally): boolean =>
  f1 >= leastEvidence.f1 && found >= leastEvidence.found;

/** The point to detect and count at. A sweep lacks the usual threshold if its scores were cut above it, or are no fractions. */
export const choosePoint = (sweep: readonly OperatingPoint[], best: OperatingPoint): OperatingPoint =>
  isTrusted(best) ? best : (usualPoint(sweep) ?? best);
