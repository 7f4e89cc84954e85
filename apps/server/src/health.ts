import { setTimeout } from 'node:timers/promises';
import { ImageError } from '@det/core';
import { unavailable } from './refusal.ts';

/** How long a check waits for its trial. Load balancers commonly wait a second for the check. */
const trialWaitMs = 500;

/**
 * Tells whether images can be served, from how the requests end. After one that failed or was abandoned, which may
 * have left the detector broken or stuck, it runs a trial of its own. An idle server runs none.
 */
export class Health {
  #running = 0;
  /** When work last ended, or began after a rest. */
  #progressAt = 0;
  #isInDoubt = false;
  #hasFailedTrial = false;
  #trial: Promise<unknown> | undefined;

  /** `tryImage` detects in a small image that is known to be sound. */
  constructor(
    readonly tryImage: () => Promise<unknown>,
    readonly stallSeconds: number,
  ) {}

  /** Runs a detection, and notes how it ends. */
  async watch<Result>(detect: () => Promise<Result>): Promise<Result> {
    if (this.#running++ === 0) this.#progressAt = performance.now();
    try {
      const result = await detect();
      this.#progressAt = performance.now();
      this.#isInDoubt = this.#hasFailedTrial = false;
      return result;
    } catch (error) {
      if (!(error instanceof ImageError)) this.#isInDoubt = true;
      throw error;
    } finally {
      this.#running--;
    }
  }

  /** Throws a refusal if no image can be served. */
  async check(): Promise<void> {
    if (this.#isInDoubt) {
      this.#trial ??= this.watch(this.tryImage)
        .catch(() => {
          this.#hasFailedTrial = true;
        })
        .finally(() => {
          this.#trial = undefined;
        });
      await Promise.race([this.#trial, setTimeout(trialWaitMs, undefined, { ref: false })]);
    }
    if (this.#hasFailedTrial)
      throw unavailable("The detector fails on a sound image. The server's log has the cause.");
    if (this.#running > 0 && performance.now() - this.#progressAt > 1000 * this.stallSeconds)
      throw unavailable(`No image has been finished for ${this.stallSeconds} s. Restart the server.`);
  }
}
