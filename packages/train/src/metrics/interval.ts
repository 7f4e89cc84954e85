import type { FieldValues } from '@det/models/internal';
import type { Sample } from '../data/dataset.ts';
import type { LearntField } from '../fields/field.ts';
import { boxGeometry, type ScoredObject } from '../geometry/overlaps.ts';
import { matchCoco } from './coco-matching.ts';
import { rankField } from './field-ranking.ts';
import { type Figures, type Metrics, mean, type ScoredBox, scoredFields } from './metrics.ts';
import { rankDetections } from './ranking.ts';
import { type MatchedSplit, resampleAp } from './resampling.ts';
import { COCO_DETECTION_LIMIT, type ScoreOptions } from './score.ts';
import { matchVoc } from './voc.ts';

/** Where the AP on many more photos of the same kind lies, at 95% confidence. */
export type Interval = [low: number, high: number];

/** The interval of the boxes' AP, and that of each scored instance field, such as `maskInterval`. */
export type Intervals = Partial<Record<'interval' | `${keyof FieldValues}Interval`, Interval>>;

export type IntervalOptions = Pick<
  ScoreOptions,
  'classes' | 'metric' | 'iou' | 'maxDetections' | 'oksSigmas'
>;

const COCO_THRESHOLDS = Array.from({ length: 10 }, (_, index) => 0.5 + 0.05 * index);

/** Matches a split as its metric does: by the boxes, or by an instance `field`. */
export function matchForResampling(
  samples: readonly Sample[],
  detections: readonly ScoredBox[][],
  { classes, metric = 'coco', iou, maxDetections, oksSigmas }: IntervalOptions,
  field?: LearntField,
): MatchedSplit {
  const isCoco = metric === 'coco';
  const numbered = samples.map((sample, id) => ({ ...sample, id }));
  const limit = maxDetections ?? (isCoco ? COCO_DETECTION_LIMIT : Infinity);
  const own =
    field && rankField(field, numbered, detections, { classCount: classes.length, limit, isCoco, oksSigmas });
  const ranking = own?.ranking ?? rankDetections(numbered, detections, classes.length, limit);
  const geometry = own?.geometry ?? boxGeometry(ranking, !isCoco);
  const thresholds = isCoco && iou === undefined ? COCO_THRESHOLDS : [iou ?? 0.5];
  const outcomes = isCoco
    ? matchCoco(ranking, geometry, thresholds, [[-Infinity, Infinity]])[0]
    : matchVoc(ranking, geometry, thresholds[0]);
  const isRequired = ({ crowd, ignored, difficult }: ScoredObject): boolean =>
    !crowd && !ignored && (isCoco || !difficult);
  const objectImages = classes.map((): number[] => []);
  for (const { id, objects } of numbered)
    for (const { classId } of (field ? objects.map(field.toScored) : objects).filter(isRequired))
      objectImages[classId].push(id);
  return { ranking, outcomes, thresholds: thresholds.length, images: samples.length, objectImages };
}

/** A class that is in p photos is uncertain by at least this over p, even if those photos agree. */
const leastSpread = 0.3;
/** AP in p photos comes out too high by about this over p, beyond what resampling shows: few wrong boxes outrank a hit. */
const unseenBias = 0.1;

/** Student's t at 97.5%, within 2% from 2 degrees of freedom. */
const studentT = (freedom: number): number => 1.96 + 2.37 / freedom + 2.8 / freedom ** 2 + 3.9 / freedom ** 3;

const average = (values: readonly number[]): number => mean(values) ?? 0;

/** How many photos show each class, for the classes that have objects. */
const photosByClass = ({ objectImages }: MatchedSplit): number[] =>
  objectImages.map((images) => new Set(images).size).filter((count) => count > 0);

/** Half the width of a 95% interval, for a figure that moves by `shifts` when the split is resampled. */
export function marginOf(split: MatchedSplit, shifts: readonly number[]): number {
  const photos = new Set(split.objectImages.flat()).size;
  if (photos < 3) return Infinity;
  const centre = average(shifts);
  const resampled = (average(shifts.map((shift) => (shift - centre) ** 2)) * photos) / (photos - 1);
  const counts = photosByClass(split);
  const unseen = average(counts.map((count) => (leastSpread / count) ** 2)) / counts.length;
  return studentT(photos - 1) * Math.sqrt(resampled + unseen);
}

function intervalAround(ap: number, split: MatchedSplit): Interval {
  const shifts = resampleAp(split);
  const margin = marginOf(split, shifts);
  // Interpolating a curve raises AP, and resampling shows only about half of that.
  const bias =
    2 * Math.max(0, average(shifts)) + average(photosByClass(split).map((count) => unseenBias / count));
  return [Math.max(0, ap - margin - bias), Math.min(1, ap + margin)];
}

/**
 * A 95% interval for each overall AP of `metrics`, from a seeded bootstrap over the images. Give it what
 * `scoreDetections` was given. It is `[0, 1]` when fewer than three photos have objects, and absent when none has.
 */
export function scoreIntervals(
  samples: readonly Sample[],
  detections: readonly ScoredBox[][],
  metrics: Metrics,
  options: IntervalOptions,
): Intervals {
  const around = ({ ap }: Figures, key: keyof Intervals, field?: LearntField): Intervals =>
    ap === null ? {} : { [key]: intervalAround(ap, matchForResampling(samples, detections, options, field)) };
  return Object.assign(
    around(metrics.box, 'interval'),
    ...scoredFields(metrics).map((field) => around(field.figures, `${field.name}Interval`, field)),
  );
}

const inHundredths = ([low, high]: Interval): Interval => [Math.floor(100 * low), Math.ceil(100 * high)];

/** Whether an interval is narrow enough to go by: at most 0.3 wide, as it is printed. */
export function isTelling(interval: Interval): boolean {
  const [low, high] = inHundredths(interval);
  return high - low <= 30;
}

/** "0.36 to 0.47", rounded outwards, or "too few photos to tell". */
export const describeInterval = (interval: Interval): string =>
  isTelling(interval)
    ? inHundredths(interval)
        .map((end) => (end / 100).toFixed(2))
        .join(' to ')
    : 'too few photos to tell';

/** "AP 0.412 (0.36 to 0.47)" or "AP 0.461 (too few photos to tell)". Without an interval, just "AP 0.412". */
export const describeAp = (ap: number | null, interval?: Interval): string =>
  `AP ${ap?.toFixed(3) ?? '-'}${interval ? ` (${describeInterval(interval)})` : ''}`;
