import { mkdir, rm } from 'node:fs/promises';
import { imageOf } from '../data/dataset.ts';
import { bestOf } from './best.ts';
import type { Run } from './run.ts';
import type { Validator } from './validator.ts';

/** Fits the network's stages that the run has not yet fitted, on the best weights of gradient descent. */
export async function fitStages(run: Run, validator: Validator): Promise<void> {
  const { job, folder, state } = run;
  const { model, data, signal, report } = job;
  const { stages = [] } = model.network;
  if (stages.length === 0) return;
  if (state.stagesFitted === undefined) {
    // The first stage replaces the best checkpoint, so from here on the last one holds its weights.
    await folder.loadBest(model);
    state.stagesFitted = 0;
    await run.save();
  }
  const { epoch, learningRate } = bestOf(state.validations);
  await mkdir(folder.cache, { recursive: true });
  for (const stage of stages.slice(state.stagesFitted)) {
    const reportActivity = (activity: string, done: number, total: number): void => {
      signal?.throwIfAborted();
      report({ type: 'stage', stage: stage.name, activity, done, total });
    };
    reportActivity('starting', 0, 1);
    await stage.fit({
      detector: model,
      samples: data.splits.train,
      imageOf,
      cache: folder.cache,
      seed: state.recipe.seed,
      report: reportActivity,
    });
    const event = await validator.validate({ epoch, learningRate, stage: stage.name });
    state.stagesFitted++;
    await run.save();
    report(event);
  }
  await rm(folder.cache, { recursive: true, force: true });
}
