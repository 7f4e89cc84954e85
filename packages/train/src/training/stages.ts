import type { Detector } from '@det/models';
import { imageOf } from '../data/dataset.ts';
import { isStart } from '../history/best.ts';
import { heedStop, shareModel } from './job.ts';
import type { Run } from './run.ts';
import type { Validator } from './validator.ts';

/** Whether gradient descent has no part in a model's training. */
export const hasOnlyStages = ({ network }: Detector): boolean =>
  Boolean(network.stages?.length) && ![...network.variables().values()].some(({ trainable }) => trainable);

/**
 * Fits the network's stages that the run has not yet fitted, on the best weights of gradient descent. Rank 0
 * fits each, and all validate it.
 */
export async function fitStages(run: Run, validator: Validator): Promise<void> {
  const { job, folder, state } = run;
  const { model, data, signal, report } = job;
  const { stages = [] } = model.network;
  if (stages.length === 0) return;
  if (state.stagesFitted === undefined) {
    // The first stage replaces the best checkpoint, so from here on the last one holds its weights.
    // A start that has been through the stages outscores weights that have not, but it is these that must be fitted.
    if (!hasOnlyStages(model) && !isStart(run.best)) await run.loadBest();
    state.stagesFitted = 0;
    await run.save();
  }
  const fitted = state.step === 0 || isStart(run.best) ? state.validations.at(-1) : run.best;
  const { epoch = 0, learningRate = 0 } = fitted ?? {};
  for (const stage of stages.slice(state.stagesFitted)) {
    const reportActivity = (activity: string, done: number, total: number): void => {
      signal?.throwIfAborted();
      report({ type: 'stage', stage: stage.name, activity, done, total });
    };
    await heedStop(job);
    await folder.withCache((cache) => {
      reportActivity('starting', 0, 1);
      return stage.fit({
        detector: model,
        samples: data.splits.train,
        imageOf,
        cache,
        seed: state.recipe.seed,
        report: reportActivity,
      });
    });
    await shareModel(job);
    const event = await validator.validate({ epoch, learningRate, stage: stage.name });
    state.stagesFitted++;
    await run.save();
    report(event);
  }
  await folder.clearCache();
}
