import { DetError } from '@det/core';

/** What a range test found. */
export interface RateCurve {
  /** One for each step that was taken, by rising rate. */
  points: { rate: number; loss: number; smoothed: number }[];
  /** The rate at which the smoothed loss is lowest. Training at it is on the edge of diverging. */
  lowest: number;
  /** A tenth of `lowest`. Absent where the loss did not both fall and rise again, which leaves the edge unknown. */
  suggestion?: number;
}

/** Each loss's geometric mean with its neighbours, over a tenth of the sweep's `steps`. Being centred, it has no lag. */
export function smoothLosses(losses: readonly number[], steps: number): number[] {
  const reach = Math.ceil(steps / 20);
  const logs = losses.map((loss) => Math.log(Math.max(loss, 1e-12)));
  return logs.map((_, at) => {
    const near = logs.slice(Math.max(0, at - reach), at + reach + 1);
    return Math.exp(near.reduce((sum, value) => sum + value) / near.length);
  });
}

/** Less of a change than this may be the batches' noise. */
const clearChange = 1.05;

/** Reads the `losses` of a sweep that planned `steps`, and has fewer where it diverged. */
export function readCurve(rates: readonly number[], losses: readonly number[], steps: number): RateCurve {
  if (losses.length === 0) {
    throw new DetError(
      'diverged',
      "The loss is not finite before any step has been taken. Check the model's weights.",
    );
  }
  const smoothed = smoothLosses(losses, steps);
  const least = Math.min(...smoothed);
  const lowest = rates[smoothed.indexOf(least)];
  const fell = smoothed[0] > clearChange * least;
  const rose = losses.length < steps || smoothed[steps - 1] > clearChange * least;
  return {
    points: rates.map((rate, at) => ({ rate, loss: losses[at], smoothed: smoothed[at] })),
    lowest,
    ...(fell && rose && { suggestion: Number((lowest / 10).toPrecision(2)) }),
  };
}
