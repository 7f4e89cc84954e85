import { DetError } from '@det/core';
import { advice, mention } from '@det/core/wording';
import { type Detector, proposeRegions } from '@det/models';
import { queryShortage } from '@det/models/internal';
import pMap from 'p-map';
import { type Dataset, imageOf, type Sample, selectSplit } from '../data/dataset.ts';
import { hasObjects } from '../data/hold-out.ts';
import { screenImages } from '../data/image-checks.ts';
import { renumberClasses } from '../data/select-classes.ts';
import { findSharedImages } from '../data/shared-images.ts';
import type { LearntField } from '../fields/field.ts';
import { fieldsOf, mirrorFaultOf } from '../fields/fields.ts';
import { type Job, progressOf } from './job.ts';
import type { RunState } from './run-folder.ts';

/** A search has its own threads, so these only keep decoding ahead of it. */
const searchesInFlight = 4;

/** One split, with its classes numbered as the model's are. */
function inModelClasses(data: Dataset, split: string, { classes }: Detector): Sample[] {
  const known = new Map(classes.map((name, classId) => [name, classId]));
  const places = data.classes.map((name) => known.get(name) ?? -1);
  const unknown = data.classes.filter((_, classId) => places[classId] < 0);
  if (unknown.length > 0) {
    throw new DetError(
      'bad-dataset',
      `The model has no class for the data set's ${unknown.join(', ')}. Its classes are ${classes.join(', ')}. ` +
        "`withClasses(model, data.classes)` gives it the data set's, and keeps what it has learnt.",
    );
  }
  const samples = split === 'all' ? selectSplit(data, split) : data.splits[split];
  if (!samples?.length) {
    const others = Object.keys(data.splits).filter((name) => data.splits[name].length > 0);
    const remedy =
      split === 'train' && others.length > 0
        ? `All are in ${others.join(' and ')}. If such a word in a folder's or label file's name means no split, rename it.`
        : 'Training needs labelled images in both train and val, so at least two.';
    throw new DetError('bad-dataset', `The data set has no ${split} images. ${remedy}`);
  }
  if (places.every((place, classId) => place === classId)) return samples;
  return samples.map((sample) => renumberClasses(sample, places));
}

/** The two splits that a run uses. A model that would learn nothing, or the wrong thing, from an image refuses it. */
export function arrangeData(
  model: Detector,
  dataset: Dataset,
  { imageLabelled, trainOnAll }: { imageLabelled?: Dataset; trainOnAll?: boolean },
): Dataset {
  const train = inModelClasses(dataset, trainOnAll ? 'all' : 'train', model).concat(
    imageLabelled ? inModelClasses(imageLabelled, 'all', model) : [],
  );
  const { learnsFrom = ['boxes'] } = model.network;
  const misfit = train.find(
    ({ imageClass }) => !learnsFrom.includes(imageClass === undefined ? 'boxes' : 'imageLabels'),
  );
  if (misfit) {
    const needed = learnsFrom.includes('boxes') ? 'boxes' : 'images in class folders';
    throw new DetError(
      'bad-dataset',
      `${model.name} trains only on ${needed}, so it cannot use ${misfit.file}.`,
    );
  }
  return {
    ...dataset,
    classes: [...model.classes],
    splits: { train, val: trainOnAll ? [] : inModelClasses(dataset, 'val', model) },
  };
}

/** Refuses a split in which there is nothing to find. A `val` of background alone is let through. */
function checkObjects({ splits }: Dataset, split: 'train' | 'val'): void {
  const isOfUse = ({ objects, imageClass }: Sample): boolean =>
    imageClass !== undefined || objects.some(({ crowd }) => !crowd);
  if (splits[split].some(isOfUse)) return;
  const effect = `so there is nothing to ${split === 'train' ? 'learn' : 'score'}`;
  if (splits[split].some(hasObjects)) {
    throw new DetError(
      'bad-dataset',
      `Every object of the ${split} split is marked as a crowd, which is a region to ignore, ${effect}. ` +
        `If they are single objects, give ${mention({ crowds: 'objects' })}.`,
      { option: 'crowds' },
    );
  }
  if (split === 'train')
    throw new DetError('bad-dataset', `The train split has no object of the chosen classes, ${effect}.`);
}

function checkField({ model, data, report }: Job, field: LearntField): void {
  const { name, target, label, words } = field;
  const objects = data.splits.train.flatMap(({ objects }) => objects.filter(({ crowd }) => !crowd));
  const bare = objects.filter((object) => !object[label]).length;
  if (bare === objects.length) {
    throw new DetError(
      'bad-dataset',
      `${model.name} learns ${target}, but no training object has one: the labels hold only boxes. ${words.remedy}`,
    );
  }
  field.checkLabels?.(model.network.fieldSettings ?? {}, objects);
  const scored = data.splits.val.flatMap(({ objects }) => objects);
  if (scored.length > 0 && !scored.some((object) => object[label]))
    report({ type: 'warning', message: `The val split has no ${words.labels}, so only boxes are scored.` });
  if (bare === 0) return;
  const message = `${bare} of the ${objects.length} training objects have no ${name}. Only their boxes are learnt.`;
  report({ type: 'warning', message });
}

/** Puts the images' proposals in the cache, so that a timed run's clock measures no search. */
async function proposeAll(job: Job, samples: readonly Sample[], count: number): Promise<void> {
  const missing = samples.filter(({ proposals }) => !proposals);
  const onProgress = progressOf(job, 'proposing regions');
  let done = 0;
  const propose = async (sample: Sample): Promise<void> => {
    await proposeRegions(await imageOf(sample), { count, threads: job.model.engine.threads });
    done = Math.min(done + job.ranks.size, missing.length);
    onProgress({ done, total: missing.length });
  };
  await pMap(job.ranks.shardOf(missing), propose, { concurrency: searchesInFlight });
}

/** Refuses labels that the model would learn little from. A run that `hasBegun` is only told of too few queries. */
export async function checkLabels(job: Job, hasBegun = false): Promise<void> {
  const { model, data, report } = job;
  await job.ranks.first(() => {
    checkObjects(data, 'train');
    if (!hasBegun) checkObjects(data, 'val');
    for (const field of fieldsOf(model.network)) checkField(job, field);
    const unmirrored = mirrorFaultOf(model.network);
    if (unmirrored) report({ type: 'warning', message: unmirrored });
    const shortage = queryShortage(model, data.splits.train);
    if (shortage?.isTooLarge && !hasBegun) throw new DetError('bad-dataset', shortage.message);
    if (shortage) report({ type: 'warning', message: shortage.message });
  });
}

/**
 * Checks the images of both splits, and finds their proposals. It gives the data without those that were `skipped`
 * before and, with `skipUnreadable`, those that cannot be read now, and the places of all these.
 */
export async function prepareImages(
  job: Job,
  skipUnreadable: boolean,
  skipped?: RunState['skipped'],
): Promise<{ data: Dataset; skipped: RunState['skipped'] }> {
  const { train, val } = job.data.splits;
  const lost = new Set([
    ...(skipped?.train ?? []).map((at) => train[at].file),
    ...(skipped?.val ?? []).map((at) => val[at].file),
  ]);
  const kept = (samples: readonly Sample[]): Sample[] => samples.filter(({ file }) => !lost.has(file));
  const { unreadable, damaged } = await screenImages(kept(train.concat(val)), job.ranks, skipUnreadable);
  const warn = (message: string): void => job.report({ type: 'warning', message });
  for (const { file, message } of damaged) warn(`${file}: ${message}`);
  for (const { file, message } of unreadable) {
    warn(`${file} is left out: ${message}`);
    lost.add(file);
  }
  const splits = { train: kept(train), val: kept(val) };
  await job.ranks.together(async () => {
    if (splits.train.length === 0 || (splits.val.length === 0 && val.length > 0))
      throw new DetError(
        'bad-dataset',
        `No ${splits.train.length ? 'val' : 'train'} image can be read. Restore them.`,
      );
    const { proposals } = job.model.network;
    if (proposals)
      await proposeAll(
        job,
        splits.train.concat(splits.val),
        Math.max(proposals.training, proposals.detection),
      );
  });
  const placesIn = (samples: readonly Sample[]): number[] =>
    samples.flatMap(({ file }, at) => (lost.has(file) ? at : []));
  return {
    data: { ...job.data, splits },
    skipped: lost.size > 0 ? { train: placesIn(train), val: placesIn(val) } : undefined,
  };
}

/** A copy of a training image flatters the validation, or the score on the `test` images. */
export async function warnOfCopies({ data, report }: Job, test: Sample[] = []): Promise<void> {
  const [first, ...others] = await findSharedImages({ ...data, splits: { ...data.splits, test } });
  if (!first) return;
  const rest =
    others.length > 0
      ? ` ${advice('check-data', '`findSharedImages(data)`')} lists ${others.length} more.`
      : '';
  report({
    type: 'warning',
    message: `${first.file}: ${first.message}, which makes the score too high.${rest}`,
  });
}
