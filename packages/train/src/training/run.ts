import { DetError, type Variable } from '@det/core';
import { mention } from '@det/core/wording';
import { readCheckpoint } from '@det/models/internal';
import { bestOf } from '../history/best.ts';
import type { Validation } from '../history/events.ts';
import { type Job, shareModel } from './job.ts';
import { defaultRate } from './options.ts';
import { type RunFolder, type RunState, restore } from './run-folder.ts';

/** What gradient descent, validation and the stages share: a job with its state, its clock and its folder. */
export class Run {
  /** When the run would have begun had it never been stopped, by `performance.now()`. */
  readonly #origin: number;
  /** The `seconds` of the last save. */
  savedAt: number;

  /** `startedAt` is when this part of the run was asked for. */
  constructor(
    readonly job: Job,
    readonly folder: RunFolder,
    readonly state: RunState,
    startedAt: number,
  ) {
    this.#origin = startedAt - 1000 * state.seconds;
    this.savedAt = this.seconds;
  }

  /** The time spent, over all resumptions. */
  get seconds(): number {
    return (performance.now() - this.#origin) / 1000;
  }

  /** Rank 0's `seconds`, which is what all ranks decide by. */
  clock(): Promise<number> {
    return this.job.ranks.first(() => this.seconds);
  }

  /** The images of a batch, over all ranks. */
  get globalBatch(): number {
    const { recipe, ranks = 1 } = this.state;
    return recipe.batch * ranks;
  }

  get peakRate(): number {
    const { recipe, ranks } = this.state;
    return recipe.learningRate ?? defaultRate(this.job.model, recipe, ranks);
  }

  /** The validation of the best checkpoint. It throws if there is none. */
  get best(): Validation {
    const best = bestOf(this.state.validations);
    if (best) return best;
    throw new DetError(
      'diverged',
      `No validation had a finite loss, so there is no best model. Start again with a lower ${mention('learningRate')}.`,
      { option: 'learningRate' },
    );
  }

  /** How many seconds `work` takes. */
  async time(work: () => Promise<unknown>): Promise<number> {
    const start = this.seconds;
    await work();
    return this.seconds - start;
  }

  /** Writes the last checkpoint, with `variables` beside the model's. No step may be under way. */
  async save(variables: ReadonlyMap<string, Variable> = new Map()): Promise<void> {
    this.state.seconds = await this.clock();
    await this.folder.saveLast(this.job.model, variables, this.state);
    this.savedAt = this.seconds;
  }

  /** Gives the model the weights and the threshold of the best checkpoint. */
  async loadBest(): Promise<void> {
    await shareModel(
      this.job,
      async () => this.best && restore(this.job.model, await readCheckpoint(this.folder.best)),
    );
  }
}
