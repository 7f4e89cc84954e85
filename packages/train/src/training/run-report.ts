import { basename, resolve } from 'node:path';
import { meanLosses } from '../history/loss-means.ts';
import { type Findings, type Report, writeReport } from '../report/page.ts';
import { type RunStatus, refreshSeconds } from '../report/status-section.ts';
import type { Run } from './run.ts';
import { schedules } from './schedule.ts';

type Outcome = Pick<RunStatus, 'state' | 'message'>;

/** For each run, the write that the next one waits for, since each takes the findings from the one before. */
const writes = new WeakMap<Run, Promise<void>>();

function reportOf(run: Run, outcome: Outcome, findings?: Findings): Report {
  const { job, folder, state, peakRate, globalBatch, seconds } = run;
  const { model, data } = job;
  const { recipe, schedule, step, trace } = state;
  const rateAt = schedule && ((at: number) => peakRate * schedules[recipe.schedule](schedule, at).share);
  const losses = trace.map((stretch) => ({ epoch: stretch.epoch, losses: meanLosses(stretch) }));
  const descent = ` with ${recipe.optimiser}, ${globalBatch * recipe.accumulate} a step, and the ${recipe.schedule} schedule`;
  const status = { ...outcome, step, steps: schedule?.steps, epoch: trace.at(-1)?.epoch ?? 0, seconds };
  return {
    title: basename(resolve(folder.path)),
    subtitle: `${model.name} at ${model.preprocessing.size} px, trained on ${data.splits.train.length} images${schedule ? descent : ''}`,
    findings,
    reportPhotos: state.reportPhotos,
    history: { validations: [...state.validations], rateAt, losses, status },
  };
}

/** Rank 0 writes without the others, so that a timer can. It rejects if the page could not be written. */
async function write(run: Run, outcome: Outcome, findings?: Findings): Promise<void> {
  const { step, validations, stagesFitted } = run.state;
  const hasBegun = step > 0 || validations.length > 0 || stagesFitted !== undefined;
  if (run.job.ranks.rank > 0 || !hasBegun) return;
  const report = reportOf(run, outcome, findings);
  const next = (): Promise<void> => writeReport(run.folder.report, report);
  const written = writes.get(run)?.then(next, next) ?? next();
  writes.set(run, written);
  await written;
}

// The steps since the last checkpoint are not saved yet, and are worth more than a page.
const warnOf =
  ({ job }: Run) =>
  ({ message }: Error): void =>
    job.report({ type: 'warning', message: `The report is out of date. ${message}` });

/** Rewrites report.html with the run's validations. Without `findings`, it keeps those of the best one. */
export const updateReport = (run: Run, findings?: Findings): Promise<void> =>
  write(run, { state: 'running' }, findings).catch(warnOf(run));

/** Keeps report.html up to date while `work` trains, and then has it say how the run ended. */
export async function withLiveReport<Result>(run: Run, work: () => Promise<Result>): Promise<Result> {
  // A failure that lasts is reported at the next validation, or at the end.
  const refresh = (): Promise<void> => write(run, { state: 'running' }).catch(() => {});
  const timer = setInterval(refresh, 1000 * refreshSeconds).unref();
  const result = await work()
    .finally(() => clearInterval(timer))
    .catch(async (error: unknown) => {
      const outcome: Outcome = run.job.ranks.isStop(error)
        ? { state: 'stopped' }
        : { state: 'failed', message: error instanceof Error ? error.message : String(error) };
      // The failure to report remains `error`.
      await write(run, outcome).catch(() => {});
      throw error;
    });
  await write(run, { state: 'finished' }).catch(warnOf(run));
  return result;
}
