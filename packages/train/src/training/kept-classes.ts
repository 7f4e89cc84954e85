// A class that no training image is labelled with is learnt as background, unless the model first labels it itself.
import { readFile } from 'node:fs/promises';
import { DetError } from '@det/core';
import { mention } from '@det/core/wording';
import pMap from 'p-map';
import { imageOf, type LabelledObject, type Sample } from '../data/dataset.ts';
import { toSample } from '../data/write/detections.ts';
import { type Job, progressOf } from './job.ts';
import type { RunFolder } from './run-folder.ts';

const imagesInFlight = 8;
const namesShown = 10;

/** The classes that the model has learnt and that no training image is labelled with. */
function unlabelledClasses({ model, data }: Pick<Job, 'model' | 'data'>): string[] {
  const labelled = new Set(
    data.splits.train.flatMap(
      ({ objects, imageClass }) => imageClass ?? objects.map(({ classId }) => classId),
    ),
  );
  // A node of a tree is learnt with every class below it.
  const taught = new Set([...labelled].flatMap((classId) => model.network.pathOf?.(classId) ?? classId));
  const learnt = new Set(model.learntClasses);
  return model.classes.filter((name, classId) => learnt.has(name) && !taught.has(classId));
}

/** "cat, dog and 12 more" */
export const listClasses = (names: readonly string[]): string =>
  names.slice(0, namesShown).join(', ') +
  (names.length > namesShown ? ` and ${names.length - namesShown} more` : '');

export function warnOfForgetting(job: Job): void {
  const names = unlabelledClasses(job);
  if (names.length === 0) return;
  job.report({
    type: 'warning',
    message:
      `The model will forget ${listClasses(names)}, which no training image is labelled with. ` +
      `With ${mention('keepClasses')} it first labels them in these images itself, and so keeps them.`,
  });
}

function checkHasLearnt({ model }: Job): void {
  if (model.learntClasses.length > 0) return;
  const remedy = model.keypoints
    ? "A model that is given other keypoints can label none of its classes. Keep the model's own points"
    : "Start from a trained model, and list the classes to keep beside the data set's";
  throw new DetError(
    'bad-option',
    `The model has no learnt classes to keep. ${remedy}, or leave out ${mention('keepClasses')}.`,
    { option: 'keepClasses' },
  );
}

async function findKept(job: Job, samples: readonly Sample[]): Promise<LabelledObject[][]> {
  const { model, ranks, report } = job;
  const names = unlabelledClasses(job);
  const onProgress = progressOf(job, 'labelling');
  let done = 0;
  const label = async (sample: Sample): Promise<LabelledObject[]> => {
    const ofItsSet = sample.absentClasses?.filter((name) => model.learntClasses.includes(name)) ?? [];
    const classes = [...new Set([...names, ...ofItsSet])];
    const found =
      classes.length > 0 && (await model.detect(await imageOf(sample), { classes, maxDetections: Infinity }));
    done = Math.min(done + ranks.size, samples.length);
    onProgress({ done, total: samples.length });
    return found ? toSample({ ...found, source: sample.file }).objects : [];
  };
  const lists = await ranks.map(samples, (shard) => pMap(shard, label, { concurrency: imagesInFlight }));
  const seen = new Set(lists.flat().map(({ classId }) => model.classes[classId]));
  const absent = names.filter((name) => !seen.has(name));
  if (absent.length > 0) {
    report({
      type: 'warning',
      message: `The model finds no ${listClasses(absent)} in the training images, so it may still forget them. Add a data set that shows them.`,
    });
  }
  return lists;
}

async function readKept({ keptLabels }: RunFolder): Promise<LabelledObject[][]> {
  try {
    return JSON.parse(await readFile(keptLabels, 'utf8'));
  } catch (cause) {
    throw new DetError(
      'bad-file',
      `The run cannot resume without its labels of the kept classes. Restore ${keptLabels}.`,
      { cause },
    );
  }
}

/**
 * The job's training images, each with the model's own detections of the classes that its labels lack. A resumed run no
 * longer has that model, so the run's folder keeps them, by their places in `listed`: the training images, with any that
 * cannot be read.
 */
export async function addKeptLabels(
  job: Job,
  listed: readonly Sample[],
  folder: RunFolder,
  resumes: boolean,
): Promise<Sample[]> {
  const { train } = job.data.splits;
  const labelAll = async (): Promise<LabelledObject[][]> => {
    checkHasLearnt(job);
    const boxed = train.filter(({ imageClass }) => imageClass === undefined);
    const found = new Map((await findKept(job, boxed)).map((objects, at) => [boxed[at], objects]));
    const lists = listed.map((sample) => found.get(sample) ?? []);
    await folder.saveKeptLabels(lists);
    return lists;
  };
  const lists = resumes ? await job.ranks.together(() => readKept(folder)) : await labelAll();
  const kept = new Map(listed.map((sample, at) => [sample, lists[at]]));
  return train.map((sample) => ({ ...sample, objects: sample.objects.concat(kept.get(sample) ?? []) }));
}
