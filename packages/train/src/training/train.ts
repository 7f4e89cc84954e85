import { isDeepStrictEqual } from 'node:util';
import { parseOptions } from '@det/core';
import { assignWeights, type Detector } from '@det/models';
import { type Dataset, type Sample, selectSplit } from '../data/dataset.ts';
import { checkImages } from '../data/image-checks.ts';
import {
  type Recipe,
  recipeSchema,
  type TrainEvent,
  type TrainOptions,
  trainSchema,
  type Validation,
} from './options.ts';
import { bestOf, Run, type RunContext } from './run.ts';
import { RunFolder } from './run-folder.ts';

export interface TrainResult {
  /** The path of the checkpoint with the best validation AP, and that validation. */
  checkpoint: string;
  best: Validation;
  steps: number;
  seconds: number;
}

/** One split, with its classes numbered as the model's are. */
function inModelClasses(data: Dataset, split: string, { classes }: Detector): Sample[] {
  const known = new Map(classes.map((name, classId) => [name, classId]));
  const unknown = data.classes.filter((name) => !known.has(name));
  if (unknown.length > 0) {
    throw new Error(
      `The model has no class for the data set's ${unknown.join(', ')}. Its classes are ${classes.join(', ')}. ` +
        "Create a model with the data set's classes. A checkpoint can lend it its backbone, with `--weights FILE`.",
    );
  }
  const samples = split === 'all' ? selectSplit(data, split) : data.splits[split];
  if (!samples?.length) {
    throw new Error(
      `The data set has no ${split} images. Training needs labelled images in both train and val, so at least two.`,
    );
  }
  const renumber = (classId: number): number => known.get(data.classes[classId]) as number;
  return samples.map((sample) => ({
    ...sample,
    imageClass: sample.imageClass === undefined ? undefined : renumber(sample.imageClass),
    objects: sample.objects.map((object) => ({ ...object, classId: renumber(object.classId) })),
  }));
}

/** The two splits that a run uses. A model that would learn nothing, or the wrong thing, from an image refuses it. */
function arrangeData(model: Detector, dataset: Dataset, imageLabelled: Dataset | undefined): Dataset {
  const train = inModelClasses(dataset, 'train', model).concat(
    imageLabelled ? inModelClasses(imageLabelled, 'all', model) : [],
  );
  const { learnsFrom = ['boxes'] } = model.network;
  const misfit = train.find(
    ({ imageClass }) => !learnsFrom.includes(imageClass === undefined ? 'boxes' : 'imageLabels'),
  );
  if (misfit) {
    const needed = learnsFrom.includes('boxes') ? 'boxes' : 'images in class folders';
    throw new Error(`${model.name} trains only on ${needed}, so it cannot use ${misfit.file}.`);
  }
  return {
    ...dataset,
    classes: [...model.classes],
    splits: { train, val: inModelClasses(dataset, 'val', model) },
  };
}

function startRun(context: RunContext, recipe: Recipe): Run {
  const images = context.data.splits.train.length;
  return new Run(context, {
    recipe,
    images,
    step: 0,
    seconds: 0,
    validations: [],
    losses: { sums: {}, steps: 0 },
  });
}

/** Whether `given` only repeats parts of `stored`. */
function repeats(given: unknown, stored: unknown): boolean {
  if (given?.constructor !== Object) return given === undefined || isDeepStrictEqual(given, stored);
  return Object.entries(given).every(([key, value]) => repeats(value, Object(stored)[key]));
}

async function resumeRun(context: RunContext, asked: TrainOptions): Promise<Run> {
  const { model, data, folder } = context;
  const { checkpoint, state } = await folder.open(model);
  const stored = { ...state.recipe, images: state.images };
  const given = { ...asked, images: data.splits.train.length };
  for (const key of [...recipeSchema.keyof().options, 'images'] as const) {
    if (repeats(given[key], stored[key])) continue;
    throw new Error(
      `The run in ${folder.path} has ${key} ${JSON.stringify(stored[key]) ?? 'unset'}, and cannot resume with ${JSON.stringify(given[key])}. ` +
        `To train further on other terms, start a new run with \`--model ${folder.last}\`.`,
    );
  }
  const run = new Run(context, state);
  await assignWeights(new Map([...model.network.variables(), ...run.optimiser.state]), checkpoint);
  await folder.saveMetrics(state);
  return run;
}

function emitWarnings(event: TrainEvent): void {
  if (event.type === 'warning') process.emitWarning(event.message);
}

/**
 * Trains on the `train` split and validates on `val`. It writes best.safetensors, last.safetensors and
 * metrics.jsonl to `out`, and leaves `model` with the best weights.
 *
 * @example
 * const { best } = await train(model, data, { minutes: 10, out: 'runs/pets' });
 */
export async function train(model: Detector, dataset: Dataset, options: TrainOptions): Promise<TrainResult> {
  const startedAt = performance.now();
  const {
    out,
    resume,
    imageLabelled,
    signal,
    onProgress = emitWarnings,
    ...recipe
  } = parseOptions(trainSchema, options, 'train');
  if (recipe.epochs && recipe.minutes) throw new Error('train: give either epochs or minutes, not both.');
  const data = arrangeData(model, dataset, imageLabelled);
  const folder = new RunFolder(out);
  const context = { model, data, folder, startedAt, signal, report: onProgress };
  const release = folder.claim(resume);
  try {
    const run = resume ? await resumeRun(context, options) : startRun(context, recipe);
    await checkImages([...data.splits.train, ...data.splits.val]);
    await run.complete();
    const { step: steps, seconds, validations } = run.state;
    const best = bestOf(validations);
    if (best.step !== steps) await folder.loadBest(model);
    return { checkpoint: folder.best, best, steps, seconds };
  } finally {
    release();
  }
}
