import { isDeepStrictEqual } from 'node:util';
import { addon } from '@det/native';
import { DetError } from '../errors/error.ts';
import { exchange } from './messages.ts';

/** A failure that every rank throws at the same point, so that one of them can report it. */
export class RanksError extends DetError {}

/** Thrown where another rank's signal was aborted. `reason` is that signal's, as text. */
export class StoppedError extends RanksError {
  constructor(
    rank: number,
    readonly reason: string,
  ) {
    super('stopped', `Rank ${rank} was stopped: ${reason}`);
  }
}

type Work<Result> = () => Result | Promise<Result>;
type Outcome<Value> = { value?: Value; failure?: string; stop?: string } & Partial<
  Pick<DetError, 'code' | 'option'>
>;

const longestShown = 200;

/**
 * The processes of a job, numbered from 0. All must call the same methods in the same order. Those that take `work`
 * run it on each rank alone, so it must not wait for the others. If it throws on one rank, the call throws on all.
 */
export class Ranks {
  /** A process on its own, for which each method only runs its work. */
  static readonly alone: Ranks = new Ranks({ rank: 0, size: 1, localSize: 1 });

  /** This process's number, from 0. */
  readonly rank: number;
  /** How many processes there are. */
  readonly size: number;
  /** How many are on this machine. */
  readonly localSize: number;
  readonly #signal: AbortSignal | undefined;

  /** `joinRanks` makes one. */
  constructor({ rank, size, localSize }: Pick<Ranks, 'rank' | 'size' | 'localSize'>, signal?: AbortSignal) {
    this.rank = rank;
    this.size = size;
    this.localSize = localSize;
    this.#signal = signal;
  }

  /** The same ranks. Work that throws this signal's reason is a stop, of which the others get a `StoppedError`. */
  stoppedBy(signal: AbortSignal | undefined): Ranks {
    return new Ranks(this, signal);
  }

  /** Whether `error` is a stop, on this rank or on another. */
  isStop(error: unknown): boolean {
    return error instanceof StoppedError || (this.#signal?.aborted === true && error === this.#signal.reason);
  }

  /** Every rank's result. A result is anything that `structuredClone` takes. */
  async gather<Result>(work: Work<Result>): Promise<Result[]> {
    if (this.size === 1) return [await work()];
    let own: Outcome<Result>;
    let cause: unknown;
    try {
      own = { value: await work() };
    } catch (error) {
      cause = error;
      const message = error instanceof Error ? error.message : String(error);
      const { code, option } = error instanceof DetError ? error : ({} as Outcome<Result>);
      own = this.isStop(error) ? { stop: message } : { failure: message, code, option };
    }
    const outcomes = await exchange(own, this.size);
    const failed = outcomes.findIndex(({ failure }) => failure !== undefined);
    if (failed >= 0) {
      const { failure, code = 'rank-failed', option } = outcomes[failed];
      const isCommon = outcomes.every((outcome) => outcome.failure === failure);
      const prefix = failed === 0 || isCommon ? '' : `Rank ${failed}: `;
      throw new RanksError(code, prefix + failure, { cause, option });
    }
    const stopped = outcomes.findIndex(({ stop }) => stop !== undefined);
    if (stopped < 0) return outcomes.map(({ value }) => value as Result);
    this.#signal?.throwIfAborted();
    throw new StoppedError(stopped, outcomes[stopped].stop as string);
  }

  /** This rank's own result, once all have theirs. */
  async together<Result>(work: Work<Result>): Promise<Result> {
    let result: Result | undefined;
    await this.gather(async () => {
      result = await work();
    });
    return result as Result;
  }

  /** Runs `work` on rank 0 only, and gives its result to all. */
  async first<Result>(work: Work<Result>): Promise<Result> {
    return (await this.gather(() => (this.rank === 0 ? work() : undefined)))[0] as Result;
  }

  /** This rank's share of `items`. Each item is in exactly one share, and a share may be empty. */
  shardOf<Item>(items: readonly Item[]): Item[] {
    return items.filter((_, index) => index % this.size === this.rank);
  }

  /** `work` gives a result for each item of this rank's share. All ranks get all of them, in the order of `items`. */
  async map<Item, Result>(
    items: readonly Item[],
    work: (shard: Item[]) => Promise<Result[]>,
  ): Promise<Result[]> {
    const shards = await this.gather(() => work(this.shardOf(items)));
    return items.map((_, index) => shards[index % this.size][Math.floor(index / this.size)]);
  }

  /** Throws, naming the first fact that differs and ending with `remedy`, unless all ranks have the same. */
  async agreeOn(facts: Record<string, unknown>, remedy: string): Promise<void> {
    const all = await this.gather(() => facts);
    for (const name of new Set(all.flatMap(Object.keys))) {
      const other = all.findIndex((theirs) => !isDeepStrictEqual(theirs[name], all[0][name]));
      if (other < 0) continue;
      const [first, second] = [0, other].map((rank) => JSON.stringify(all[rank][name]) ?? 'unset');
      const values = first.length + second.length > longestShown ? '' : `: ${first} and ${second}`;
      throw new RanksError('rank-failed', `Ranks 0 and ${other} differ in ${name}${values}. ${remedy}`);
    }
  }

  /**
   * Runs a task in which the ranks wait for each other. If it fails on this one alone, the others fail too rather than
   * wait for ever, and the ranks cannot be used again.
   */
  async guard<Result>(task: () => Promise<Result>): Promise<Result> {
    try {
      return await task();
    } catch (error) {
      if (this.size > 1 && !(error instanceof RanksError) && !this.isStop(error)) addon.abandonRanks();
      throw error;
    }
  }
}
