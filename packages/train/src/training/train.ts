import { parseOptions } from '@det/core';
import { assignWeights, type Detector } from '@det/models';
import { type Dataset, selectSplit } from '../data/dataset.ts';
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

/** The data set with its classes numbered as the model's are. */
function inModelClasses(data: Dataset, { classes }: Detector): Dataset {
  const mapping = data.classes.map((name) => classes.indexOf(name));
  const unknown = data.classes.filter((_, classId) => mapping[classId] < 0);
  if (unknown.length > 0) {
    throw new Error(
      `The model has no class for the data set's ${unknown.join(', ')}. Its classes are ${classes.join(', ')}. Create it with the data set's.`,
    );
  }
  const renumber = (split: string) =>
    selectSplit(data, split).map((sample) => ({
      ...sample,
      objects: sample.objects.map((object) => ({ ...object, classId: mapping[object.classId] })),
    }));
  const splits = { train: renumber('train'), val: renumber('val') };
  for (const [name, samples] of Object.entries(splits)) {
    if (samples.length === 0) throw new Error(`The data set's ${name} split has no images.`);
  }
  return { ...data, classes: [...classes], splits };
}

async function startRun(context: RunContext, recipe: Recipe): Promise<Run> {
  await context.folder.create();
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

async function resumeRun(context: RunContext, asked: TrainOptions): Promise<Run> {
  const { model, data, folder } = context;
  const { checkpoint, state } = await folder.open(model);
  const stored = { ...state.recipe, images: state.images };
  const given = { ...asked, images: data.splits.train.length };
  for (const key of [...recipeSchema.keyof().options, 'images'] as const) {
    if (given[key] === undefined || given[key] === stored[key]) continue;
    throw new Error(
      `The run in ${folder.path} has ${key} ${stored[key] ?? 'unset'}, and cannot resume with ${given[key]}. ` +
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
    signal,
    onProgress = emitWarnings,
    ...recipe
  } = parseOptions(trainSchema, options, 'train');
  if (recipe.epochs && recipe.minutes) throw new Error('train: give either epochs or minutes, not both.');
  const data = inModelClasses(dataset, model);
  const folder = new RunFolder(out);
  const context = { model, data, folder, startedAt, signal, report: onProgress };
  const run = resume ? await resumeRun(context, options) : await startRun(context, recipe);
  await checkImages([...data.splits.train, ...data.splits.val]);
  await run.complete();
  const { step: steps, seconds, validations } = run.state;
  const best = bestOf(validations);
  if (best.step !== steps) await folder.loadBest(model);
  return { checkpoint: folder.best, best, steps, seconds };
}
