import type { Variable } from '@det/core';
import type { Detector } from '@det/models';
import type { Dataset } from '../data/dataset.ts';
import type { TaskEvent, TrainEvent } from './events.ts';
import { optimisers } from './optimisers.ts';
import type { Recipe } from './options.ts';
import type { RunFolder, RunState } from './run-folder.ts';

/** What any task that trains works on, and whom it answers to. */
export interface Job {
  model: Detector;
  /** The `train` and `val` splits, in the model's classes. */
  data: Dataset;
  signal: AbortSignal | undefined;
  report(event: TrainEvent): void;
}

/** Reports on `task`, and throws once the job has been stopped. */
export const progressOf =
  ({ signal, report }: Job, task: TaskEvent['task']) =>
  ({ done, total }: { done: number; total: number }): void => {
    signal?.throwIfAborted();
    report({ type: 'task', task, done, total });
  };

/** The peak learning rate of a model where none is given. */
export const defaultRate = (
  { network: { rateShare = 1 } }: Detector,
  { optimiser, batch, accumulate }: Pick<Recipe, 'optimiser' | 'batch' | 'accumulate'>,
): number => rateShare * optimisers[optimiser].learningRate(batch * accumulate);

/** What gradient descent, validation and the stages share: a job with its state, its clock and its folder. */
export class Run {
  /** When the run would have begun had it never been stopped, by `performance.now()`. */
  readonly #origin: number;

  /** `startedAt` is when this part of the run was asked for. */
  constructor(
    readonly job: Job,
    readonly folder: RunFolder,
    readonly state: RunState,
    startedAt: number,
  ) {
    this.#origin = startedAt - 1000 * state.seconds;
  }

  /** The time spent, over all resumptions. */
  get seconds(): number {
    return (performance.now() - this.#origin) / 1000;
  }

  get peakRate(): number {
    const { recipe } = this.state;
    return recipe.learningRate ?? defaultRate(this.job.model, recipe);
  }

  /** How many seconds `work` takes. */
  async time(work: () => Promise<unknown>): Promise<number> {
    const start = this.seconds;
    await work();
    return this.seconds - start;
  }

  /** Writes the last checkpoint, with `variables` beside the model's. No step may be under way. */
  save(variables: ReadonlyMap<string, Variable> = new Map()): Promise<void> {
    this.state.seconds = this.seconds;
    return this.folder.saveLast(this.job.model, variables, this.state);
  }
}
