/** Three photos of 48 megapixels. */
const pixelsInFlight = 150e6;

/** Bounds the sum of the sizes of the work in flight. Work starts in order, and what is over the limit runs alone. */
export class Budget {
  #used = 0;
  /** Settles once all earlier callers have their room. */
  #line = Promise.resolve();
  /** Wakes the first in line. */
  #wake = (): void => {};

  constructor(readonly limit = pixelsInFlight) {}

  /** Waits for room, and resolves to the function that gives it back, which must be called once. */
  async take(size: number): Promise<() => void> {
    this.#line = this.#line.then(async () => {
      while (this.#used > 0 && this.#used + size > this.limit)
        await new Promise<void>((wake) => {
          this.#wake = wake;
        });
      this.#used += Math.ceil(size);
    });
    await this.#line;
    return () => {
      this.#used -= Math.ceil(size);
      this.#wake();
    };
  }

  async run<Result>(size: number, work: () => Promise<Result>): Promise<Result> {
    const release = await this.take(size);
    try {
      return await work();
    } finally {
      release();
    }
  }
}
