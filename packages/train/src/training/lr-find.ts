import { DetError, parseOptions } from '@det/core';
import type { Detector } from '@det/models';
import { z } from 'zod';
import type { Dataset } from '../data/dataset.ts';
import { trainDefaults } from '../defaults.ts';
import { totalLoss } from '../history/loss-means.ts';
import { checkAgreement } from './agreement.ts';
import { heedStop, type Job, shareModel, withRanks } from './job.ts';
import { Learner } from './learner.ts';
import { checkMemory } from './memory-check.ts';
import { callerShape, defaultRate, type StepOptions, stepSchema } from './options.ts';
import { type RateCurve, readCurve, smoothLosses } from './rate-curve.ts';
import { arrangeData, checkLabels, prepareImages } from './training-data.ts';

const schema = stepSchema.extend({
  ...callerShape,
  /** How many rates to try, one a step. */
  steps: z.int().min(20).max(2000).default(trainDefaults.steps),
  /** The first rate. By default, a thousandth of `train`'s default. */
  from: z.number().positive().optional(),
  /** The last rate. By default, a thousand times `train`'s default. */
  to: z.number().positive().optional(),
});

export type RateFinderOptions = z.input<typeof schema>;

/** The sweep ends once the smoothed loss is this many times its lowest. */
const divergence = 4;

/**
 * Smith's range test: trains while the learning rate grows by a fixed factor each step, until the loss diverges.
 * The model gets its weights back afterwards.
 *
 * @example
 * const { suggestion } = await findLearningRate(model, data, { batch: 8 });
 * await train(model, data, { batch: 8, learningRate: suggestion, out: 'runs/pets' });
 */
export async function findLearningRate(
  model: Detector,
  dataset: Dataset,
  options: RateFinderOptions = {},
): Promise<RateCurve> {
  return withRanks({ ...options }, async (caller) => {
    const { job, recipe } = await caller.ranks.together(() => {
      const {
        imageLabelled,
        signal: _,
        onProgress: __,
        ...given
      } = parseOptions(schema, options, 'findLearningRate');
      given.optimiser = options.optimiser ?? model.network.optimiser ?? given.optimiser;
      const usual = defaultRate(model, given, caller.ranks.size);
      const { from = usual / 1000, to = usual * 1000 } = given;
      if (from >= to)
        throw new DetError('bad-option', `The rate must grow, but \`from\` is ${from} and \`to\` is ${to}.`, {
          option: 'from',
        });
      const data = arrangeData(model, dataset, { imageLabelled });
      return {
        job: { ...caller, model, data: { ...data, splits: { train: data.splits.train, val: [] } } },
        recipe: { ...given, from, to },
      };
    });
    await checkAgreement(job, recipe);
    await checkLabels(job);
    const { data } = await prepareImages(job, recipe.skipUnreadable);
    return sweep({ ...job, data }, recipe);
  });
}

async function sweep(
  job: Job,
  recipe: StepOptions & Record<'steps' | 'from' | 'to', number>,
): Promise<RateCurve> {
  const { model, ranks, report } = job;
  const { steps, from, to } = recipe;
  await shareModel(job);
  const learner = await ranks.together(async () => {
    const created = new Learner(model, job.data.splits.train, { ...recipe, ranks });
    await checkMemory(created);
    return created;
  });
  const variables = [...model.network.variables().values()];
  const original = await Promise.all(variables.map((variable) => variable.data()));
  const rateAt = (step: number): number => from * (to / from) ** (step / (steps - 1));
  const found: number[] = [];
  const start = performance.now();
  try {
    for await (const group of learner.from(0)) {
      await heedStop(job);
      const learningRate = rateAt(found.length);
      const { losses, applied } = await learner.learn(group, learningRate, found.length);
      if (!applied) break;
      const loss = totalLoss(losses);
      const step = found.push(loss);
      const secondsLeft = ((performance.now() - start) / 1000 / step) * (steps - step);
      const epoch = step / learner.stepsPerEpoch;
      report({ type: 'step', step, steps, epoch, learningRate, loss, losses, secondsLeft });
      const smoothed = smoothLosses(found, steps);
      if (step === steps || smoothed[step - 1] > divergence * Math.min(...smoothed)) break;
    }
  } finally {
    await Promise.all(variables.map((variable, index) => variable.set(original[index])));
  }
  return readCurve(
    found.map((_, step) => rateAt(step)),
    found,
    steps,
  );
}
