import { DetError, parseOptions } from '@det/core';
import { z } from 'zod';
import type { Sample } from '../data/dataset.ts';
import { choices, evaluateDefaults } from '../defaults.ts';
import type { FieldScoring, LearntField } from '../fields/field.ts';
import { fields } from '../fields/fields.ts';
import { boxGeometry, type Geometry } from '../geometry/overlaps.ts';
import { scoreCoco } from './coco.ts';
import { rankField } from './field-ranking.ts';
import {
  type ClassFigures,
  type Figures,
  type Metrics,
  mean,
  NO_FIGURES,
  type ScoredBox,
} from './metrics.ts';
import { type Ranking, rankDetections } from './ranking.ts';
import { scoreVoc } from './voc.ts';

export const METRIC_NAMES = choices.metric;
export type MetricName = (typeof METRIC_NAMES)[number];

export const COCO_DETECTION_LIMIT: number = evaluateDefaults.maxDetections;

/** For each instance field, such as `masks`: whether to score it, if the labels have it. Default: whether a detection does. */
export type FieldChoices = Partial<Record<LearntField['target'], boolean>>;

export interface ScoreOptions extends FieldChoices, FieldScoring {
  /** The data set's class names, which every `classId` indexes. */
  classes: readonly string[];
  /** `coco` (the default), `voc` (all points) or `voc07` (11 points). */
  metric?: MetricName;
  /** One IoU threshold in (0, 1], in place of COCO's ten or VOC's 0.5. */
  iou?: number;
  /** The most detections of one class in one image that count. Default: 100 for COCO, all for VOC. */
  maxDetections?: number;
}

export const fieldScoringSchema = z.object({
  /** The OKS constant of all keypoints, or of each in order. By default COCO's for its 17 points, and else 0.05. */
  oksSigmas: z.array(z.number().positive()).min(1).optional(),
});

const scoreOptions = fieldScoringSchema.extend({
  classes: z.array(z.string()),
  metric: z.enum(METRIC_NAMES).default(evaluateDefaults.metric),
  iou: z.number().gt(0).max(1).optional(),
  maxDetections: z.int().min(1).optional(),
  ...Object.fromEntries(fields.map(({ target }) => [target, z.boolean().optional()])),
});

export function checkInputs(
  samples: readonly Sample[],
  detections: readonly ScoredBox[][],
  classCount: number,
) {
  if (detections.length !== samples.length) {
    throw new DetError(
      'bad-option',
      `scoreDetections: got ${detections.length} lists of detections for ${samples.length} samples. ` +
        'Pass one list for each sample, empty where nothing was found.',
    );
  }
  for (const [index, { file, objects }] of samples.entries()) {
    const checkClass = ({ classId }: { classId: number }) => {
      if (Number.isInteger(classId) && classId >= 0 && classId < classCount) return;
      throw new DetError(
        'bad-option',
        `scoreDetections: ${file} has class ${classId}, but there are ${classCount} classes. ` +
          "Number objects and detections by the data set's classes, from 0.",
      );
    };
    objects.forEach(checkClass);
    for (const detection of detections[index]) {
      checkClass(detection);
      const { score, box } = detection;
      if (Number.isFinite(score + box.x1 + box.y1 + box.x2 + box.y2)) continue;
      throw new DetError(
        'bad-option',
        `scoreDetections: a detection in ${file} has a score or corner that is not a finite number. ` +
          'Check the model that made it.',
      );
    }
  }
}

function checkField(
  field: LearntField,
  samples: readonly Sample[],
  detections: readonly ScoredBox[][],
): void {
  for (const [index, sample] of samples.entries()) {
    for (const detection of detections[index]) {
      const fault = field.faultOf(detection[field.name], sample);
      if (fault)
        throw new DetError('bad-option', `scoreDetections: a detection in ${sample.file} has ${fault}`);
    }
  }
}

function meanFigures(classes: readonly Figures[]): Figures {
  const means = { ...NO_FIGURES };
  const keys = [
    ...Object.keys(means),
    ...['ar50', 'ar75'].filter((key) => classes.some((one) => key in one)),
  ];
  for (const key of keys as (keyof Figures)[]) {
    means[key] = mean(classes.map((figures) => figures[key] ?? null));
  }
  return means;
}

/**
 * Scores boxes, and masks and keypoints where there are any, against the samples' labels. `detections` has one list for each sample, in any order of score,
 * with boxes in pixels of the upright image. Figures are fractions, and null where undefined.
 */
export function scoreDetections(
  samples: readonly Sample[],
  detections: readonly ScoredBox[][],
  options: ScoreOptions,
): Metrics {
  const { classes, metric, iou, maxDetections, oksSigmas } = parseOptions(
    scoreOptions,
    options,
    'scoreDetections',
  );
  checkInputs(samples, detections, classes.length);
  const isCoco = metric === 'coco';
  const limit = maxDetections ?? (isCoco ? COCO_DETECTION_LIMIT : Number.POSITIVE_INFINITY);
  const ranking = rankDetections(samples, detections, classes.length, limit);
  const scoreClasses = (ranked: Ranking, geometry: Geometry, field?: LearntField): ClassFigures[] =>
    isCoco
      ? scoreCoco(ranked, geometry, classes, iou, field?.hasRecallByThreshold)
      : scoreVoc(ranked, geometry, classes, { iou, elevenPoint: metric === 'voc07' });
  const ofBoxes = scoreClasses(ranking, boxGeometry(ranking, !isCoco));
  const ofFields = fields.flatMap((field) => {
    const isWanted = options[field.target] ?? ranking.detections.some((detection) => detection[field.name]);
    if (!isWanted || !ranking.objects.some((object) => object[field.label])) return [];
    checkField(field, samples, detections);
    const own = rankField(field, samples, detections, {
      classCount: classes.length,
      limit,
      isCoco,
      oksSigmas,
    });
    const byClass = scoreClasses(own.ranking, own.geometry, field);
    for (const [classId, { name, objects, ...figures }] of byClass.entries())
      ofBoxes[classId][field.name] = figures;
    return [[field.name, meanFigures(byClass)]];
  });
  return { box: meanFigures(ofBoxes), ...Object.fromEntries(ofFields), classes: ofBoxes };
}

/** A warning when some image has more objects than a limit of `maxDetections` an image lets a model find. */
export function detectionLimitWarning(
  samples: readonly Sample[],
  maxDetections = COCO_DETECTION_LIMIT,
): string | undefined {
  const counts = samples.map(({ objects }) => objects.filter((object) => !object.crowd).length);
  const over = counts.filter((count) => count > maxDetections);
  if (over.length === 0) return undefined;
  const most = over.reduce((a, b) => Math.max(a, b));
  return (
    `The labels exceed the limit of ${maxDetections} detections in ${over.length} of ${samples.length} ` +
    `images, which lowers the score. Raise the limit to at least ${most}.`
  );
}
