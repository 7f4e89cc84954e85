export interface Job<Input> {
  input: Input;
  /** Only jobs with equal keys share a batch. */
  key: string;
  /** The most jobs of its batch. */
  limit: number;
  /** The memory that it holds while it waits. */
  bytes: number;
  signal?: AbortSignal;
}

interface Waiting<Input, Output> extends Job<Input> {
  resolve(output: Output): void;
  reject(reason: unknown): void;
}

/** There is no room once this many batches' worth of jobs wait, or this many bytes. */
const backlog = { batches: 2, bytes: 2 ** 26 };

/** Each size of batch is a program to compile, so sizes are powers of two. */
const batchSizeFor = (count: number): number => 2 ** Math.floor(Math.log2(count));

/**
 * Runs jobs in batches, oldest first. It has no timer: a job starts at once if nothing is running, and batches form
 * from the jobs that arrive while something is.
 */
export class Batcher<Input, Output> {
  readonly #run: (inputs: Input[]) => Promise<Output[]>;
  #waiting: Waiting<Input, Output>[] = [];
  #running = 0;
  readonly #sleepers: (() => void)[] = [];

  /** `run` gives one output for each input. */
  constructor(run: (inputs: Input[]) => Promise<Output[]>) {
    this.#run = run;
  }

  add(job: Job<Input>): Promise<Output> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ ...job, resolve, reject });
      this.#advance();
    });
  }

  /** Resolves once few enough jobs wait that it is worth preparing another. */
  async room(): Promise<void> {
    const total = (of: (job: Job<Input>) => number) => this.#waiting.reduce((sum, job) => sum + of(job), 0);
    while (total(({ limit }) => 1 / limit) >= backlog.batches || total(({ bytes }) => bytes) >= backlog.bytes)
      await new Promise<void>((wake) => this.#sleepers.push(wake));
  }

  #advance(): void {
    for (const { signal, reject } of this.#waiting) if (signal?.aborted) reject(signal.reason);
    this.#waiting = this.#waiting.filter(({ signal }) => !signal?.aborted);
    while (this.#waiting.length > 0 && this.#running < 2) {
      const [{ key, limit }] = this.#waiting;
      const alike = this.#waiting.filter((job) => job.key === key);
      // A second batch keeps the engine from idling between two, but one that could still grow is better off waiting.
      if (this.#running > 0 && this.#waiting.length < limit) break;
      const batch = alike.slice(0, batchSizeFor(Math.min(alike.length, limit)));
      this.#waiting = this.#waiting.filter((job) => !batch.includes(job));
      this.#running++;
      this.#settle(batch).then(() => {
        this.#running--;
        this.#advance();
      });
    }
    for (const wake of this.#sleepers.splice(0)) wake();
  }

  /** A batch may fail where its jobs would not, as for want of memory. Each then has its own try. */
  async #settle(batch: Waiting<Input, Output>[]): Promise<void> {
    try {
      const outputs = await this.#run(batch.map(({ input }) => input));
      for (const [index, { resolve }] of batch.entries()) resolve(outputs[index]);
    } catch (failure) {
      if (batch.length === 1) batch[0].reject(failure);
      else await Promise.all(batch.map((job) => this.#settle([job])));
    }
  }
}
