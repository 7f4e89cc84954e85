import { DetError, parseOptions, Ranks } from '@det/core';
import { functionSchema } from '@det/core/internal';
import { advice, mention } from '@det/core/wording';
import type { Detector } from '@det/models';
import { isUnusedSlot, testTimeSchema, tilingSchema } from '@det/models/internal';
import pMap from 'p-map';
import { z } from 'zod';
import { type Dataset, imageOf, type Sample, selectSplit } from './data/dataset.ts';
import { evaluateDefaults } from './defaults.ts';
import { fields, fieldsOf } from './fields/fields.ts';
import { type Intervals, scoreIntervals } from './metrics/interval.ts';
import type { Metrics, ScoredBox } from './metrics/metrics.ts';
import {
  COCO_DETECTION_LIMIT,
  detectionLimitWarning,
  fieldScoringSchema,
  METRIC_NAMES,
  type ScoreOptions,
  scoreDetections,
} from './metrics/score.ts';

/** More than a detector works on at once, and few enough that a failure ends the evaluation soon. */
const imagesInFlight = 32;

const schema = z.object({
  /** The split to score on: 'train', 'val', 'test' or 'all'. */
  split: z.string().default(evaluateDefaults.split),
  /** 'coco', 'voc' (the area under the curve, as from VOC 2010 on) or 'voc07' (11 points). */
  metric: z.enum(METRIC_NAMES).default(evaluateDefaults.metric),
  /** One IoU threshold, in the place of the metric's own. */
  iou: z.number().gt(0).max(1).optional(),
  /** Only higher scores count. It is low, since AP covers every level of recall. */
  threshold: z.number().min(0).max(1).default(evaluateDefaults.threshold),
  /** As for `detect`. By default, the model's own. */
  nms: z.number().min(0).max(1).optional(),
  /** The most detections of an image. */
  maxDetections: z.int().min(1).default(COCO_DETECTION_LIMIT),
  ...fieldScoringSchema.shape,
  ...tilingSchema.shape,
  ...testTimeSchema.shape,
  /** The data set's name for each of the model's classes that it spells otherwise. */
  rename: z.record(z.string(), z.string()).default({}),
  /** Processes that share out the images, from `joinRanks`. All must make the call, and all get the whole result. */
  ranks: z.instanceof(Ranks).default(Ranks.alone),
  /** Receives how many of the images are done. */
  onProgress: functionSchema<(progress: { done: number; total: number }) => void>().optional(),
  /** Receives each warning's text. */
  onWarning: functionSchema<(message: string) => void>().optional(),
});

export type EvaluateOptions = z.input<typeof schema>;

/** For each of the model's classes, the data set's class of that name, or −1. */
export function mapClasses(
  model: Detector,
  data: Dataset,
  samples: readonly Sample[],
  rename: Record<string, string>,
  warn: (message: string) => void,
): number[] {
  const renamed = new Map(Object.entries(rename));
  for (const [from, to] of renamed) {
    if (!model.classes.includes(from))
      throw new DetError(
        'bad-option',
        `Cannot rename '${from}': the model's classes are ${model.classes.join(', ')}.`,
        { option: 'rename' },
      );
    if (!data.classes.includes(to))
      throw new DetError(
        'bad-option',
        `Cannot rename to '${to}': the data set's classes are ${data.classes.join(', ')}.`,
        { option: 'rename' },
      );
  }
  const mapping = model.classes.map((name) => data.classes.indexOf(renamed.get(name) ?? name));
  const labelled = new Set(samples.flatMap(({ objects }) => objects.map(({ classId }) => classId)));
  const unknown = data.classes.filter((_, classId) => labelled.has(classId) && !mapping.includes(classId));
  const unused = model.classes.filter((name, classId) => mapping[classId] < 0 && !isUnusedSlot(name));
  const lacking = `The data set lacks the model's ${unused.join(', ')}. If it has other names for them, map them with ${mention('rename')}.`;
  if (unknown.length > 0) {
    const remedy =
      unused.length > 0
        ? lacking
        : `Train it on these classes first, or score only its own with ${advice('only-classes', '`selectClasses`')}.`;
    throw new DetError(
      'bad-dataset',
      `The model has no class for the data set's ${unknown.join(', ')}. ${remedy}`,
      { option: 'rename' },
    );
  }
  if (unused.length > 0)
    warn(
      `${lacking} Their detections are not scored but count towards ${mention('maxDetections')}, so raise that for crowded images.`,
    );
  return mapping;
}

/** The fields that can be scored, and what puts a detection's values in the data set's terms, or drops them. */
function mapFields({ network }: Detector, data: Dataset, warn: (message: string) => void) {
  const translations = fieldsOf(network).map((field) => ({
    field,
    translate: field.translate?.(network.fieldSettings ?? {}, data),
  }));
  for (const { translate } of translations) if (typeof translate === 'string') warn(translate);
  return {
    scored: translations.flatMap(({ field, translate }) => (typeof translate === 'string' ? [] : field)),
    translate(detection: ScoredBox): ScoredBox {
      for (const { field, translate } of translations) {
        if (typeof translate === 'string') delete detection[field.name];
        else if (translate)
          Object.assign(detection, { [field.name]: translate.convert(detection[field.name]) });
      }
      return detection;
    },
  };
}

/** A split's figures, with a 95% interval for each overall AP. */
export type Evaluation = Metrics & Intervals;

/** A split's images with what a model finds in each, in the data set's classes. */
export interface SplitDetections {
  samples: Sample[];
  detections: ScoredBox[][];
  metrics: Evaluation;
}

/** As `scoreDetections`, with the intervals. */
export function evaluateDetections(
  samples: readonly Sample[],
  detections: readonly ScoredBox[][],
  options: ScoreOptions,
): Evaluation {
  const { classes, ...overall } = scoreDetections(samples, detections, options);
  return { ...overall, ...scoreIntervals(samples, detections, { ...overall, classes }, options), classes };
}

/** As `evaluate`, with the detections that it scored. */
export async function detectSplit(
  model: Detector,
  data: Dataset,
  options: EvaluateOptions = {},
): Promise<SplitDetections> {
  const {
    split,
    metric,
    iou,
    oksSigmas,
    rename,
    ranks,
    onProgress,
    onWarning = process.emitWarning,
    ...detecting
  } = parseOptions(schema, options, 'evaluate');
  const samples = selectSplit(data, split);
  const mapping = mapClasses(model, data, samples, rename, onWarning);
  const mapped = mapFields(model, data, onWarning);
  const warning = detectionLimitWarning(samples, detecting.maxDetections);
  if (warning) onWarning(warning);
  let done = 0;
  const detect = async (sample: Sample): Promise<ScoredBox[]> => {
    const proposals = model.network.proposals && sample.proposals;
    const { detections } = await model.detect(await imageOf(sample), { ...detecting, proposals });
    done = Math.min(done + ranks.size, samples.length);
    onProgress?.({ done, total: samples.length });
    return detections.flatMap(({ classId, label, path, ...scored }) =>
      mapping[classId] < 0 ? [] : mapped.translate({ classId: mapping[classId], ...scored }),
    );
  };
  const detections = await ranks.map(samples, (shard) =>
    pMap(shard, detect, { concurrency: imagesInFlight }),
  );
  const metrics = evaluateDetections(samples, detections, {
    classes: data.classes,
    metric,
    iou,
    oksSigmas,
    maxDetections: detecting.maxDetections,
    ...Object.fromEntries(fields.map((field) => [field.target, mapped.scored.includes(field)])),
  });
  return { samples, detections, metrics };
}

/**
 * Runs a detector on one split and scores it. Classes are matched by name.
 *
 * @example
 * const { box, interval } = await evaluate(model, data, { split: 'test' });
 * console.log(box.ap, interval, box.ap50);
 */
export const evaluate = async (
  model: Detector,
  data: Dataset,
  options?: EvaluateOptions,
): Promise<Evaluation> => (await detectSplit(model, data, options)).metrics;
