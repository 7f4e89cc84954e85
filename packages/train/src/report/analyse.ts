import { parseOptions } from '@det/core';
import { z } from 'zod';
import type { Sample } from '../data/dataset.ts';
import type { ScoredBox } from '../metrics/metrics.ts';
import { meanPrecisionAt, precisionCurves } from '../metrics/precision-curve.ts';
import { checkInputs, METRIC_NAMES, type MetricName } from '../metrics/score.ts';
import { type KeypointErrors, measureKeypoints, worstMiss } from './keypoint-errors.ts';
import { type Matching, matchSplit } from './matching.ts';
import {
  bestPoint,
  choosePoint,
  type OperatingPoint,
  sweepThresholds,
  type Tally,
  tally,
} from './threshold.ts';
import {
  ERROR_KINDS,
  type ErrorKind,
  judgeImages,
  NO_CLASS,
  type Pairing,
  type Verdict,
} from './verdicts.ts';

const schema = z.object({
  /** Whose rules of matching apply. Both ignore crowds, and VOC's also ignore difficult objects. */
  metric: z.enum(METRIC_NAMES).default('coco'),
  /** The least overlap of a right detection with its object. */
  iou: z.number().gt(0).max(1).default(0.5),
  /** As for `scoreDetections`. */
  maxDetections: z.int().min(1).optional(),
  /** The score that the detections were cut at, as for `evaluate`. No lower threshold is tried. */
  threshold: z.number().min(0).max(1).default(0.05),
});

export type AnalyseOptions = z.input<typeof schema>;

export interface ClassAnalysis extends Tally {
  name: string;
  /** The best precision at each recall of 0, 0.01, … 1, over all thresholds. Empty without objects. */
  curve: number[];
}

/** How often an object of one class was detected as another. −1 is no object, or no detection. */
export interface Confusion {
  trueClassId: number;
  detectedClassId: number;
  count: number;
}

export interface JudgedImage {
  sample: Sample;
  errors: Record<ErrorKind, number>;
  verdicts: Verdict[];
}

/** Where a detector's boxes are right and wrong. Counts are taken at `threshold`. */
export interface Analysis {
  metric: MetricName;
  iou: number;
  images: number;
  /** For `Detector.threshold`: `best.threshold`, or 0.5 where too little was found to go by. */
  threshold: number;
  /** The point of `sweep` at `threshold`. */
  chosen: OperatingPoint;
  /** The point of `sweep` with the best F1. */
  best: OperatingPoint;
  sweep: OperatingPoint[];
  classes: ClassAnalysis[];
  /** The cells that are not 0, largest first. */
  confusion: Confusion[];
  errors: Record<ErrorKind, number>;
  /** Up to 12 images, with the most errors first. */
  worst: JudgedImage[];
  /** Where found objects have labelled points: each point's errors, and up to 6 images with the largest. */
  keypoints?: { points: KeypointErrors[]; worst: JudgedImage[] };
}

const worstImages = 12;
const worstKeypointImages = 6;

function countErrors(verdicts: readonly Verdict[]): Record<ErrorKind, number> {
  const errors = { class: 0, place: 0, duplicate: 0, background: 0, missed: 0 };
  for (const { kind } of verdicts) if (kind in errors) errors[kind as ErrorKind]++;
  return errors;
}

export const totalErrors = (errors: Record<ErrorKind, number>): number =>
  ERROR_KINDS.reduce((sum, kind) => sum + errors[kind], 0);

function countPairings(pairings: readonly Pairing[], classCount: number): Confusion[] {
  const cells = new Map<number, Confusion>();
  for (const [trueClassId, detectedClassId] of pairings) {
    const key = trueClassId * (classCount + 1) + detectedClassId;
    const cell = cells.get(key) ?? { trueClassId, detectedClassId, count: 0 };
    if (cell.count++ === 0) cells.set(key, cell);
  }
  return [...cells.values()].sort((a, b) => b.count - a.count);
}

function analyseClasses(
  { ranking, outcomes }: Matching,
  confusion: readonly Confusion[],
  names: readonly string[],
): ClassAnalysis[] {
  const counts = names.map(() => ({ objects: 0, detections: 0, found: 0 }));
  for (const { trueClassId, detectedClassId, count } of confusion) {
    if (trueClassId !== NO_CLASS) counts[trueClassId].objects += count;
    if (detectedClassId !== NO_CLASS) counts[detectedClassId].detections += count;
    if (trueClassId === detectedClassId) counts[trueClassId].found += count;
  }
  return counts.map(({ objects, detections, found }, classId) => {
    const [precisions] = precisionCurves(ranking, outcomes, classId, 1);
    const curve = Array.from({ length: objects > 0 ? 101 : 0 }, (_, hundredths) =>
      meanPrecisionAt([hundredths * 0.01], precisions, objects),
    );
    return { name: names[classId], ...tally(objects, detections, found), curve };
  });
}

function analyseKeypoints(images: readonly JudgedImage[]): Pick<Analysis, 'keypoints'> {
  const points = measureKeypoints(
    images.flatMap(({ verdicts }) => verdicts.filter((one) => one.trueKeypoints)),
  );
  if (points.length === 0) return {};
  const worst = images
    .map((image) => ({ image, miss: worstMiss(image.verdicts) }))
    .filter(({ miss }) => miss > 0)
    .sort((a, b) => b.miss - a.miss);
  return { keypoints: { points, worst: worst.slice(0, worstKeypointImages).map(({ image }) => image) } };
}

/**
 * Finds the threshold with the best F1, and what is right and wrong at it. `detections` has one list for each
 * sample, as for `scoreDetections`. Only boxes are judged, and the keypoints of the right ones measured.
 *
 * @example
 * const { samples, detections } = await detectSplit(model, data);
 * const { threshold, errors } = analyse(samples, detections, data.classes);
 */
export function analyse(
  samples: readonly Sample[],
  detections: readonly ScoredBox[][],
  classes: readonly string[],
  options: AnalyseOptions = {},
): Analysis {
  const { threshold: lowest, ...rules } = parseOptions(schema, options, 'analyse');
  checkInputs(samples, detections, classes.length);
  const matching = matchSplit(samples, detections, classes.length, rules);
  const sweep = sweepThresholds(matching, lowest);
  const best = bestPoint(sweep);
  const chosen = choosePoint(sweep, best);
  const images = judgeImages(matching, samples, chosen.threshold);
  const confusion = countPairings(
    images.flatMap(({ pairings }) => pairings),
    classes.length,
  );
  const judged = images.map(({ verdicts }, image) => ({
    sample: samples[image],
    errors: countErrors(verdicts),
    verdicts,
  }));
  const worst = judged
    .filter(({ errors }) => totalErrors(errors) > 0)
    .sort((a, b) => totalErrors(b.errors) - totalErrors(a.errors));
  return {
    metric: rules.metric,
    iou: rules.iou,
    images: samples.length,
    threshold: chosen.threshold,
    chosen,
    best,
    sweep,
    classes: analyseClasses(matching, confusion, classes),
    confusion,
    errors: countErrors(worst.flatMap(({ verdicts }) => verdicts)),
    worst: worst.slice(0, worstImages),
    ...analyseKeypoints(judged),
  };
}
