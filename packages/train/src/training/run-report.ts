import { basename, resolve } from 'node:path';
import { meanLosses } from '../history/loss-means.ts';
import type { Findings } from '../report/page.ts';
import type { Run } from './run.ts';
import { type Schedule, schedules } from './schedule.ts';

/** Rewrites report.html with the run's validations. Without `findings`, it keeps those of the best one. */
export async function updateReport(
  { job, folder, state, peakRate, globalBatch }: Run,
  findings?: Findings,
): Promise<void> {
  const { model, data } = job;
  const { recipe, schedule, validations } = state;
  const rateAt = (step: number): number =>
    peakRate * schedules[recipe.schedule](schedule as Schedule, step).share;
  const losses = state.trace.map((stretch) => ({ epoch: stretch.epoch, losses: meanLosses(stretch) }));
  const descent = ` with ${recipe.optimiser}, ${globalBatch * recipe.accumulate} a step, and the ${recipe.schedule} schedule`;
  const subtitle = `${model.name} at ${model.preprocessing.size} px, trained on ${data.splits.train.length} images${schedule ? descent : ''}`;
  const report = {
    title: basename(resolve(folder.path)),
    subtitle,
    findings,
    history: { validations, rateAt, losses },
  };
  // The steps since the last checkpoint are not saved yet, and are worth more than a page.
  await folder
    .saveReport(report)
    .catch(({ message }: Error) =>
      job.report({ type: 'warning', message: `The report is out of date. ${message}` }),
    );
}
