import { DetError, parseOptions } from '@det/core';
import { Detector } from '@det/models';
import { z } from 'zod';
import { listPhotos, pathList } from '../data/photos.ts';
import { reviewDefaults } from '../defaults.ts';
import { mapReadable, passSchema } from './each-image.ts';
import { lookOf } from './looks.ts';
import { spread } from './spread.ts';

const schema = passSchema.extend({
  /** The model whose doubt counts. Without one, the photos are ranked by variety alone. */
  model: z.instanceof(Detector).optional(),
  /** How many photos to list. */
  count: z.int().min(1).max(reviewDefaults.mostPhotos).default(reviewDefaults.photos),
  /** Folders or zips of the photos that are labelled already. Their copies are passed over, and their likes rank low. */
  labelled: pathList.default([]),
});

export type RankPhotosOptions = z.input<typeof schema>;

export interface RankedPhoto {
  file: string;
  /** From 0 to 1: how near the model's least certain detections are to its threshold. Null without a model. */
  doubt: number | null;
  /** From 0 to 1: how unlike it is to the labelled photos and to those above it. */
  novelty: number;
}

/** Doubt is the mean over this many detections, so that a crowd does not win by its number alone. */
const DETECTIONS_WEIGHED = 5;
/** The worth of a photo that raises no doubt: a model is also sure where it overlooks something new. */
const LEAST_WORTH = 0.1;
/** Of the threshold. Weaker detections would add less than a hundredth. */
const LEAST_SHARE = 0.1;

/** Each photo may be compared with each labelled one. Up to here, that takes less time than decoding them. */
const MOST_FILES = 200_000;

/** 1 for scores at the threshold, and 0 for scores of 0 and 1. */
export function doubtOf(scores: readonly number[], threshold: number): number {
  const doubts = scores.map(
    (score) => (score <= threshold ? score / threshold : (1 - score) / (1 - threshold)) ** 2,
  );
  const highest = doubts.sort((a, b) => b - a).slice(0, DETECTIONS_WEIGHED);
  return highest.reduce((sum, doubt) => sum + doubt, 0) / DETECTIONS_WEIGHED;
}

/**
 * The photos to label next, the most useful first: those that a model is unsure of, and that are unlike each other
 * and the labelled ones. `photos` are folders, zips or single files.
 *
 * @example
 * const next = await rankPhotos('photos', { model, labelled: 'batch-1', count: 50 });
 */
export async function rankPhotos(
  photos: string | readonly string[],
  options: RankPhotosOptions = {},
): Promise<RankedPhoto[]> {
  const { paths } = parseOptions(z.object({ paths: pathList }), { paths: photos }, 'rankPhotos');
  const { model, count, labelled, onProgress, onWarning, ...views } = parseOptions(
    schema,
    options,
    'rankPhotos',
  );
  const done = new Set(await listPhotos(labelled));
  const files = [...new Set([...(await listPhotos(paths)), ...done])];
  if (files.length > MOST_FILES) {
    const limit = `${files.length} photos, with the labelled ones, but at most ${MOST_FILES} can be ranked`;
    throw new DetError('bad-option', `There are ${limit}. Give a part of them.`);
  }
  const weigh = async (file: string, judge: Detector): Promise<number> => {
    const { detections } = await judge.detect(file, { ...views, threshold: LEAST_SHARE * judge.threshold });
    return doubtOf(
      detections.map(({ score }) => score),
      judge.threshold,
    );
  };
  const describe = async (file: string) => {
    const look = await lookOf(file);
    const doubt = model && !done.has(file) ? await weigh(file, model) : null;
    return { file, look, doubt, worth: LEAST_WORTH + (doubt ?? 0) };
  };
  const described = await mapReadable(files, describe, { onProgress, onWarning });
  const known = described.filter(({ file }) => done.has(file)).map(({ look }) => look);
  const candidates = described.filter(({ file }) => !done.has(file));
  return spread(candidates, known, count).map(({ item: { file, doubt }, novelty }) => ({
    file,
    doubt,
    novelty,
  }));
}
