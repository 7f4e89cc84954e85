import { existsSync } from 'node:fs';
import { DetError, parseOptions } from '@det/core';
import { mention } from '@det/core/wording';
import type { Detector } from '@det/models';
import { z } from 'zod';
import { type Dataset, imageOf, type Sample, selectSplit } from '../data/dataset.ts';
import { reviewDefaults } from '../defaults.ts';
import { mapClasses } from '../evaluate.ts';
import type { ScoredBox } from '../metrics/metrics.ts';
import { consensusOf } from './consensus.ts';
import { mapReadable, passSchema } from './each-image.ts';
import { type Evidence, examine } from './evidence.ts';
import { LEAST_TRACE, type Mistake, rankMistakes } from './mistakes.ts';

const schema = passSchema.extend({
  /** The split to review: 'train', 'val', 'test' or 'all'. */
  split: z.string().default(reviewDefaults.split),
  /** The data set's name for each of the model's classes that it spells otherwise. */
  rename: z.record(z.string(), z.string()).default({}),
});

export type ReviewOptions = z.input<typeof schema>;

/** The second view is smaller, since a model of a fixed size takes no larger one and a mirror can change a class. */
const SCALES = [1, 0.8];
/** The limit of detections grows in few steps, as each is compiled once. */
const DETECTIONS = { usual: 300, perLabel: 4, most: 4800 };
/** A model that finds a smaller share of the labels is no judge of them. */
const LEAST_RECALL = 0.25;

function detectionLimit({ objects }: Sample): number {
  const doublings = Math.ceil(Math.log2((DETECTIONS.perLabel * objects.length) / DETECTIONS.usual));
  return Math.min(DETECTIONS.most, DETECTIONS.usual * 2 ** Math.max(0, doublings));
}

function weaknessWarning(images: readonly Evidence[], { threshold }: Detector): string | undefined {
  const labels = images.flatMap((image) => image.labels);
  const found = labels.filter(({ own }) => own > threshold / 2).length;
  if (found >= LEAST_RECALL * labels.length) return undefined;
  return `The model finds only ${found} of the ${labels.length} labelled objects, so most disagreements are its own mistakes. Train it longer on this data set.`;
}

/**
 * Runs a model on a data set and lists where it disagrees with the labels, the likeliest mistake in the labels first.
 * The model may be one that was trained on these labels. Classes are matched by name.
 * Its detections are averaged over `scales`, by default 1 and 0.8.
 *
 * @example
 * const [{ file, kind, label, suggestion }] = await reviewLabels(model, data);
 */
export async function reviewLabels(
  model: Detector,
  data: Dataset,
  options: ReviewOptions = {},
): Promise<Mistake[]> {
  const {
    split,
    rename,
    scales = model.network.testTime?.scales ?? SCALES,
    onProgress,
    onWarning = process.emitWarning,
    ...views
  } = parseOptions(schema, options, 'reviewLabels');
  const samples = selectSplit(data, split);
  if (samples.length > 0 && samples.every(({ file, image }) => !image && !existsSync(file))) {
    const remedy = `Name their folder with ${mention('images')}.`;
    throw new DetError('bad-dataset', `None of the ${samples.length} images was found. ${remedy}`, {
      option: 'images',
    });
  }
  // A model's further classes do no harm here, so nothing is said of them.
  const classIds = mapClasses(model, data, samples, rename, () => {});
  const look = async (sample: Sample): Promise<Evidence> => {
    const image = await imageOf(sample);
    const lookAt = async (scale: number): Promise<ScoredBox[]> => {
      const { detections } = await model.detect(image, {
        ...views,
        scales: [scale],
        threshold: LEAST_TRACE,
        maxDetections: views.tile ? undefined : detectionLimit(sample),
        proposals: model.network.proposals && sample.proposals,
      });
      return detections
        .map(({ classId, box, score }) => ({ classId: classIds[classId], box, score }))
        .filter(({ classId }) => classId >= 0);
    };
    return examine(sample, consensusOf(await Promise.all([...new Set(scales)].map(lookAt))));
  };
  const images = await mapReadable(samples, look, { onProgress, onWarning });
  const warning = weaknessWarning(images, model);
  if (warning) onWarning(warning);
  return rankMistakes(images, data.classes);
}
