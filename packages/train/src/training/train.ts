import { parseOptions } from '@det/core';
import { assignWeights, type Detector } from '@det/models';
import type { Dataset } from '../data/dataset.ts';
import { bestOf } from './best.ts';
import { Descent } from './descent.ts';
import { emitWarnings, type Validation } from './events.ts';
import { Learner } from './learner.ts';
import { checkMemory } from './memory-check.ts';
import { type TrainOptions, trainSchema } from './options.ts';
import { resume, type Start, startAnew } from './resume.ts';
import { Run } from './run.ts';
import { RunFolder } from './run-folder.ts';
import { fitStages } from './stages.ts';
import { arrangeData, prepareData, warnOfCopies } from './training-data.ts';
import { Validator } from './validator.ts';

export interface TrainResult {
  /** The path of the checkpoint with the best validation AP, and that validation. */
  checkpoint: string;
  best: Validation;
  steps: number;
  /** Whether `patience` ended gradient descent before its schedule did. */
  stoppedEarly: boolean;
  seconds: number;
}

async function prepareDescent(run: Run, validator: Validator, { checkpoint }: Start): Promise<Descent> {
  const { job, state } = run;
  const learner = new Learner(job.model, job.data.splits.train, state.recipe);
  await checkMemory(learner);
  if (checkpoint && state.step > 0) await assignWeights(learner.state, checkpoint);
  // From here on a kill leaves something to resume, and a folder that cannot take a checkpoint shows at once.
  if (!checkpoint) await run.save();
  return new Descent(run, learner, validator);
}

/**
 * Trains on the `train` split and validates on `val`: gradient descent, and then the network's stages if it has
 * any. It writes best.safetensors, last.safetensors, metrics.jsonl and report.html to `out`, and leaves `model` with
 * the best weights and their threshold.
 *
 * @example
 * const { best } = await train(model, data, { minutes: 10, out: 'runs/pets' });
 */
export async function train(model: Detector, dataset: Dataset, options: TrainOptions): Promise<TrainResult> {
  const startedAt = performance.now();
  const {
    out,
    resume: resumes,
    imageLabelled,
    signal,
    onProgress: report = emitWarnings,
    ...recipe
  } = parseOptions(trainSchema, options, 'train');
  if (recipe.epochs && recipe.minutes) throw new Error('train: give either epochs or minutes, not both.');
  const job = { model, data: arrangeData(model, dataset, imageLabelled), signal, report };
  const folder = new RunFolder(out);
  const release = await folder.claim(resumes);
  try {
    const start = resumes ? await resume(job, folder, options) : startAnew(job, recipe);
    const { state } = start;
    await prepareData(job, job.data.splits.train.concat(job.data.splits.val));
    await warnOfCopies(job);
    const run = new Run(job, folder, state, startedAt);
    const validator = new Validator(run);
    const descent =
      state.stagesFitted === undefined ? await prepareDescent(run, validator, start) : undefined;
    // It is as large as the model with its optimiser.
    start.checkpoint = undefined;
    await descent?.complete();
    await fitStages(run, validator);
    await folder.loadBest(model);
    const { step: steps, seconds, schedule, validations } = state;
    const stoppedEarly = steps !== schedule?.steps;
    return { checkpoint: folder.best, best: bestOf(validations), steps, stoppedEarly, seconds };
  } finally {
    release();
  }
}
