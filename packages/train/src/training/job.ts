import { broadcast, joinRanks, type Ranks } from '@det/core';
import type { Detector } from '@det/models';
import type { Dataset } from '../data/dataset.ts';
import type { TaskEvent, TrainEvent } from '../history/events.ts';

/** What any task that trains works on, and whom it answers to. */
export interface Job {
  model: Detector;
  /** The `train` and `val` splits, in the model's classes. */
  data: Dataset;
  /** All act together. So the signal is looked at only in work that `ranks` runs, which tells the others. */
  ranks: Ranks;
  signal: AbortSignal | undefined;
  /** It does nothing on ranks other than 0. */
  report(event: TrainEvent): void;
}

function emitWarnings(event: TrainEvent): void {
  if (event.type === 'warning') process.emitWarning(event.message);
}

/** Runs `task` with the other ranks, if a launcher started any. */
export function withRanks<Result>(
  { signal, onProgress = emitWarnings }: { signal?: AbortSignal; onProgress?: Job['report'] },
  task: (caller: Omit<Job, 'model' | 'data'>) => Promise<Result>,
): Promise<Result> {
  const ranks = joinRanks().stoppedBy(signal instanceof AbortSignal ? signal : undefined);
  return ranks.guard(() => task({ ranks, signal, report: ranks.rank === 0 ? onProgress : () => {} }));
}

/** Throws once the job has been stopped. */
export const heedStop = ({ ranks, signal }: Job): Promise<void> =>
  ranks.together(() => signal?.throwIfAborted());

/** Gives every rank's model the weights and the threshold of rank 0's, which `change` may set first. */
export async function shareModel({ model, ranks }: Job, change?: () => Promise<unknown>): Promise<void> {
  model.threshold = await ranks.first(async () => {
    await change?.();
    return model.threshold;
  });
  await broadcast([...model.network.variables().values()], ranks, model.engine);
}

/** Reports on `task`, and throws once the job has been stopped. */
export const progressOf =
  ({ signal, report }: Job, task: TaskEvent['task']) =>
  ({ done, total }: { done: number; total: number }): void => {
    signal?.throwIfAborted();
    report({ type: 'task', task, done, total });
  };
