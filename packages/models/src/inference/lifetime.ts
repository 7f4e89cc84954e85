import { DetError } from '@det/core/portable';

/** Counts the calls that use something, and releases it once it is closed and they have all ended. */
export class Lifetime {
  readonly #name: string;
  readonly #release: () => void;
  #users = 0;
  #isClosed = false;

  constructor(name: string, release: () => void) {
    this.#name = name;
    this.#release = release;
  }

  /** Starts `work` at once, unless it is closed. */
  async use<Result>(work: () => Promise<Result>): Promise<Result> {
    if (this.#isClosed)
      throw new DetError('unavailable', `${this.#name} has been disposed of. Load it again.`);
    this.#users++;
    try {
      return await work();
    } finally {
      if (--this.#users === 0 && this.#isClosed) this.#release();
    }
  }

  close(): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    if (this.#users === 0) this.#release();
  }
}
