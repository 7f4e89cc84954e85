import { DetError, parseOptions } from '@det/core';
import { mention } from '@det/core/wording';
import type { Detector } from '@det/models';
import { assignWeights } from '@det/models/internal';
import type { Dataset } from '../data/dataset.ts';
import type { Validation } from '../history/events.ts';
import { checkAgreement } from './agreement.ts';
import { Descent } from './descent.ts';
import { type Job, shareModel, withRanks } from './job.ts';
import { addKeptLabels, warnOfForgetting } from './kept-classes.ts';
import { Learner } from './learner.ts';
import { checkMemory } from './memory-check.ts';
import { recipeSchema, type TrainOptions, trainSchema } from './options.ts';
import { resume, type Start, startAnew } from './resume.ts';
import { Run } from './run.ts';
import { RunFolder } from './run-folder.ts';
import { withLiveReport } from './run-report.ts';
import { fitStages, hasOnlyStages } from './stages.ts';
import { arrangeData, checkLabels, prepareImages, warnOfCopies } from './training-data.ts';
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

function warnOfUnused({ model, report }: Job, options: TrainOptions): void {
  const ofDescent = recipeSchema
    .keyof()
    .exclude(['seed', 'validationImages', 'trainOnAll', 'keepClasses']).options;
  const unused = ofDescent.filter((key) => options[key] !== undefined);
  if (unused.length === 0 || !hasOnlyStages(model)) return;
  report({
    type: 'warning',
    message: `${model.name} trains without gradient descent, so it ignores ${unused.join(', ')}.`,
  });
}

async function prepareDescent(run: Run, validator: Validator, { checkpoint }: Start): Promise<Descent> {
  const { job, state, globalBatch } = run;
  const { ranks } = job;
  if (!checkpoint) await shareModel(job);
  const learner = await ranks.together(async () => {
    const created = new Learner(job.model, job.data.splits.train, { ...state.recipe, ranks, globalBatch });
    await checkMemory(created, validator.lossBatches);
    if (checkpoint && state.step > 0) await assignWeights(created.state, checkpoint);
    return created;
  });
  // From here on a kill leaves something to resume, and a folder that cannot take a checkpoint shows at once.
  if (!checkpoint) await run.save();
  return new Descent(run, learner, validator);
}

async function complete(run: Run, start: Start): Promise<TrainResult> {
  const { job, folder, state } = run;
  const validator = new Validator(run);
  const descends = state.stagesFitted === undefined && !hasOnlyStages(job.model);
  const descent = descends ? await prepareDescent(run, validator, start) : undefined;
  // Free the checkpoint: it is as large as the model and optimiser together.
  start.checkpoint = undefined;
  if (state.scoresStart && state.step === 0 && state.validations.length === 0) {
    const event = await validator.validate({ epoch: 0, learningRate: 0, lacksClasses: state.lacksClasses });
    await run.save();
    job.report(event);
  }
  await descent?.complete();
  await fitStages(run, validator);
  await run.loadBest();
  job.model.learntClasses = job.model.classes;
  const { step: steps, seconds, schedule } = state;
  const stoppedEarly = steps !== (schedule?.steps ?? 0);
  return { checkpoint: folder.best, best: run.best, steps, stoppedEarly, seconds };
}

/**
 * Trains on the `train` split and validates on `val`: gradient descent, and then the network's stages if it has
 * any. It writes best.safetensors, last.safetensors, metrics.jsonl and report.html to `out`, and leaves `model` with
 * the best weights and their threshold. Under mpirun or srun, all ranks train one model, and each must make this call.
 *
 * @example
 * const { best } = await train(model, data, { minutes: 10, out: 'runs/pets' });
 */
export async function train(model: Detector, dataset: Dataset, options: TrainOptions): Promise<TrainResult> {
  const startedAt = performance.now();
  return withRanks({ ...options }, async (caller) => {
    const { ranks } = caller;
    const { out, resumes, skipUnreadable, recipe, job } = await ranks.together(() => {
      const parsed = parseOptions(trainSchema, options, 'train');
      const {
        out,
        resume: resumes,
        skipUnreadable,
        imageLabelled,
        signal: _,
        onProgress: __,
        reportPhotos: ___,
        ...recipe
      } = parsed;
      if (recipe.epochs && recipe.minutes)
        throw new DetError('bad-option', 'train: give either epochs or minutes, not both.', {
          option: 'minutes',
        });
      const ofValidation = (['patience', 'validationImages'] as const).find((key) => recipe[key]);
      if (recipe.trainOnAll && ofValidation)
        throw new DetError(
          'bad-option',
          `${mention('trainOnAll')} leaves no image to validate on. Leave out ${mention(ofValidation)}.`,
          { option: ofValidation },
        );
      if (options.ema === undefined) recipe.ema = model.network.ema ?? 0;
      recipe.optimiser = options.optimiser ?? model.network.optimiser ?? recipe.optimiser;
      recipe.schedule = options.schedule ?? model.network.schedule ?? recipe.schedule;
      if (recipe.optimiser === 'adamw') recipe.weightDecay ??= model.network.weightDecay;
      const data = arrangeData(model, dataset, { ...recipe, imageLabelled });
      return { out, resumes, skipUnreadable, recipe, job: { ...caller, model, data } };
    });
    await checkAgreement(job, { ...recipe, out, resume: resumes, skipUnreadable });
    warnOfUnused(job, options);
    const folder = new RunFolder(out, ranks);
    try {
      await folder.claim(resumes);
      const start = await ranks.together(() =>
        resumes ? resume(job, dataset, folder, options) : startAnew(job, recipe),
      );
      await ranks.agreeOn(
        { 'the run to resume': start.state },
        `Every machine must see the same ${folder.last}.`,
      );
      const { state } = start;
      await folder.saveMetrics(state);
      const unchecked = { ...job, data: start.data };
      await checkLabels(unchecked, resumes);
      const { data, skipped } = await prepareImages(unchecked, skipUnreadable, state.skipped);
      state.skipped = skipped;
      state.reportPhotos = options.reportPhotos ?? state.reportPhotos;
      const checked = { ...job, data };
      const { keepClasses, trainOnAll } = state.recipe;
      if (keepClasses)
        data.splits.train = await addKeptLabels(checked, start.data.splits.train, folder, resumes);
      else if (!resumes) warnOfForgetting(checked);
      const run = new Run(checked, folder, state, startedAt);
      if (!trainOnAll) await ranks.first(() => warnOfCopies(run.job, dataset.splits.test));
      return await withLiveReport(run, () => complete(run, start));
    } finally {
      folder.release();
    }
  });
}
