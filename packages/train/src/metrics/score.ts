import { DetError, parseOptions } from '@det/core';
import { z } from 'zod';
import type { LabelledObject, Sample } from '../data/dataset.ts';
import { boxOutline } from '../data/segmentation.ts';
import { choices, evaluateDefaults } from '../defaults.ts';
import { scoreCoco } from './coco.ts';
import { boxGeometry, type Geometry, maskGeometry } from './geometry.ts';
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

export interface ScoreOptions {
  /** The data set's class names, which every `classId` indexes. */
  classes: readonly string[];
  /** `coco` (the default), `voc` (all points) or `voc07` (11 points). */
  metric?: MetricName;
  /** One IoU threshold in (0, 1], in place of COCO's ten or VOC's 0.5. */
  iou?: number;
  /** The most detections of one class in one image that count. Default: 100 for COCO, all for VOC. */
  maxDetections?: number;
  /** Whether to score masks too, if the labels have any. Default: whether a detection has one. */
  masks?: boolean;
}

const scoreOptions = z.object({
  classes: z.array(z.string()),
  metric: z.enum(METRIC_NAMES).default(evaluateDefaults.metric),
  iou: z.number().gt(0).max(1).optional(),
  maxDetections: z.int().min(1).optional(),
  masks: z.boolean().optional(),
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

function checkMasks(samples: readonly Sample[], detections: readonly ScoredBox[][]): void {
  for (const [index, { file, width, height }] of samples.entries()) {
    for (const { mask } of detections[index]) {
      if (mask?.size[0] === height && mask.size[1] === width) continue;
      const found = mask ? `a mask of ${mask.size[1]}×${mask.size[0]}` : 'no mask';
      throw new DetError(
        'bad-option',
        `scoreDetections: a detection in ${file} has ${found}. ` +
          `To score masks, give each one of its image's size, here ${width}×${height}.`,
      );
    }
  }
}

/** No mask can be judged against an object that has only a box, so that box becomes a region to ignore. */
function withOutline(object: LabelledObject): LabelledObject {
  if (object.segmentation) return object;
  return { ...object, crowd: true, segmentation: [boxOutline(object.box)] };
}

function meanFigures(classes: readonly Figures[]): Figures {
  const means = { ...NO_FIGURES };
  for (const key of Object.keys(means) as (keyof Figures)[]) {
    means[key] = mean(classes.map((figures) => figures[key]));
  }
  return means;
}

/**
 * Scores boxes, and masks where there are any, against the samples' labels. `detections` has one list for each sample, in any order of score,
 * with boxes in pixels of the upright image. Figures are fractions, and null where undefined.
 */
export function scoreDetections(
  samples: readonly Sample[],
  detections: readonly ScoredBox[][],
  options: ScoreOptions,
): Metrics {
  const { classes, metric, iou, maxDetections, masks } = parseOptions(
    scoreOptions,
    options,
    'scoreDetections',
  );
  checkInputs(samples, detections, classes.length);
  const isCoco = metric === 'coco';
  const limit = maxDetections ?? (isCoco ? COCO_DETECTION_LIMIT : Number.POSITIVE_INFINITY);
  const ranking = rankDetections(samples, detections, classes.length, limit);
  const scoreClasses = (ranked: Ranking, geometry: Geometry): ClassFigures[] =>
    isCoco
      ? scoreCoco(ranked, geometry, classes, iou)
      : scoreVoc(ranked, geometry, classes, { iou, elevenPoint: metric === 'voc07' });
  const ofBoxes = scoreClasses(ranking, boxGeometry(ranking, !isCoco));
  const hasMasks = masks ?? ranking.detections.some(({ mask }) => mask);
  if (!hasMasks || !ranking.objects.some(({ segmentation }) => segmentation)) {
    return { box: meanFigures(ofBoxes), classes: ofBoxes };
  }
  checkMasks(samples, detections);
  const outlined = { ...ranking, objects: ranking.objects.map(withOutline) };
  const ofMasks = scoreClasses(outlined, maskGeometry(outlined));
  return {
    box: meanFigures(ofBoxes),
    mask: meanFigures(ofMasks),
    classes: ofBoxes.map((figures, classId) => {
      const { name, objects, ...mask } = ofMasks[classId];
      return { ...figures, mask };
    }),
  };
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
