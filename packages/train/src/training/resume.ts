import { isDeepStrictEqual } from 'node:util';
import { DetError } from '@det/core';
import { advice } from '@det/core/wording';
import { type Checkpoint, takeLicenceNotice } from '@det/models/internal';
import type { Dataset } from '../data/dataset.ts';
import { fieldsOf } from '../fields/fields.ts';
import { noLosses } from '../history/loss-means.ts';
import { earlierSplits, heldOutPlaces } from './earlier-splits.ts';
import { fingerprint } from './fingerprint.ts';
import type { Job } from './job.ts';
import { type Recipe, recipeSchema, type TrainOptions } from './options.ts';
import { type RunFolder, type RunState, restore } from './run-folder.ts';
import { arrangeData } from './training-data.ts';

/** Where a run begins, and for a resumed one the checkpoint that says so. */
export interface Start {
  state: RunState;
  /** The job's data, in the split that the run began with. */
  data: Dataset;
  checkpoint?: Checkpoint;
}

export function fingerprints({ model, data }: Pick<Job, 'model' | 'data'>): RunState['data'] {
  const fields = fieldsOf(model.network);
  return { train: fingerprint(data.splits.train, fields), val: fingerprint(data.splits.val, fields) };
}

function startOf({ model, data }: Job): Pick<RunState, 'scoresStart' | 'lacksClasses'> {
  if (model.learntClasses.length === 0) return {};
  const isLearnt = model.classes.map((name) => model.learntClasses.includes(name));
  const hasNew = data.splits.train.some(({ objects }) => objects.some(({ classId }) => !isLearnt[classId]));
  return { scoresStart: true, ...(hasNew && { lacksClasses: true }) };
}

export function startAnew(job: Job, recipe: Recipe): Start {
  const { validationImages } = recipe;
  const notice = takeLicenceNotice(job.model.name, job.model.licence);
  if (notice) job.report({ type: 'warning', message: notice });
  return {
    data: job.data,
    state: {
      recipe,
      data: fingerprints(job),
      heldOut: heldOutPlaces(job.data),
      ...(job.ranks.size > 1 && { ranks: job.ranks.size }),
      ...(!recipe.trainOnAll && startOf(job)),
      validationImages,
      step: 0,
      seconds: 0,
      validations: [],
      losses: noLosses,
      trace: [],
    },
  };
}

/** Whether `given` only repeats parts of `stored`. */
function repeats(given: unknown, stored: unknown): boolean {
  if (given?.constructor !== Object) return given === undefined || isDeepStrictEqual(given, stored);
  return Object.entries(given).every(([key, value]) => repeats(value, Object(stored)[key]));
}

/** `dataset` in another split than it has now, if that is the one in which the run began. */
function findEarlierSplit(
  { model }: Job,
  dataset: Dataset,
  state: RunState,
  asked: TrainOptions,
): Dataset | undefined {
  for (const earlier of earlierSplits(dataset, state.heldOut)) {
    if (earlier.splits.val.length !== state.data.val.images || earlier.splits.train.length === 0) continue;
    const data = arrangeData(model, earlier, { imageLabelled: asked.imageLabelled });
    if (isDeepStrictEqual(fingerprints({ model, data }), state.data)) return data;
  }
  return undefined;
}

/** Gives the model the last checkpoint's weights, if the run has the same data and `asked` agrees with its recipe. */
export async function resume(
  job: Job,
  dataset: Dataset,
  folder: RunFolder,
  asked: TrainOptions,
): Promise<Start> {
  const { checkpoint, state } = await folder.open(job.model);
  const refuse = (reason: string, option = 'resume'): never => {
    const remedy = advice('start-from', `\`loadDetector('${folder.last}')\``, folder.last);
    throw new DetError(
      'bad-option',
      `The run in ${folder.path} ${reason}. To train further on other terms, start a new run with ${remedy}.`,
      { option },
    );
  };
  for (const key of recipeSchema.keyof().options) {
    if (repeats(asked[key], state.recipe[key])) continue;
    const [stored, given] = [state.recipe[key], asked[key]].map((value) => JSON.stringify(value) ?? 'unset');
    refuse(`has ${key} ${stored}, and cannot resume with ${given}`, key);
  }
  // The stored recipe decides which images train.
  const data = arrangeData(job.model, dataset, { ...state.recipe, imageLabelled: asked.imageLabelled });
  const given = fingerprints({ ...job, data });
  const earlier = isDeepStrictEqual(given, state.data)
    ? undefined
    : findEarlierSplit(job, dataset, state, asked);
  if (earlier) {
    const { train, val } = earlier.splits;
    const message = `The run keeps the split that it began with, of ${train.length} train and ${val.length} val images. A new run would divide them otherwise.`;
    job.report({ type: 'warning', message });
  }
  for (const split of earlier ? [] : (['train', 'val'] as const)) {
    const [then, now] = [state.data[split], given[split]];
    if (then.images !== now.images)
      refuse(`has ${then.images} ${split} images, and cannot resume with ${now.images}`);
    if (then.digest !== now.digest) refuse(`cannot resume: the ${split} labels or image names have changed`);
  }
  await restore(job.model, checkpoint);
  return { state, data: earlier ?? data, checkpoint };
}
