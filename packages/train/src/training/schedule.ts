import { trainDefaults } from '../defaults.ts';
import { defaultMomentum } from './optimisers.ts';

/** How long a run is, in steps. A run stores it, so that a resumed one follows the same course. */
export interface Schedule {
  steps: number;
  warmupSteps: number;
  /** Validation and checkpoints come after every so many steps, and at the end. */
  validateEvery: number;
}

type Length = Pick<Schedule, 'steps' | 'warmupSteps'>;

/** What a schedule gives a step: a share of the peak learning rate, and the optimiser's momentum. */
export interface Pace {
  share: number;
  momentum: number;
}

/** Half a cosine, as `progress` goes from 0 to 1. */
const glide = (from: number, to: number, progress: number): number =>
  to + ((from - to) * (1 + Math.cos(Math.PI * progress))) / 2;

const afterWarmUp =
  (shareAt: (length: Length, step: number) => number) =>
  (length: Length, step: number): Pace => ({
    share: step < length.warmupSteps ? (step + 1) / length.warmupSteps : shareAt(length, step),
    momentum: defaultMomentum,
  });

/** Smith's policy, in the two phases and with the constants of PyTorch's OneCycleLR. Its rise is its warm-up. */
function oneCycle({ steps }: Length, step: number): Pace {
  const peak = 0.3 * steps - 1;
  const [first, last] = [1 / 25, 1 / 25e4];
  if (step < peak) return { share: glide(first, 1, step / peak), momentum: glide(0.95, 0.85, step / peak) };
  const progress = (step - peak) / (steps - 1 - peak);
  return { share: glide(1, last, progress), momentum: glide(0.85, 0.95, progress) };
}

/** Each gives the pace of a step, counted from 0. */
export const schedules = {
  // The last steps still move a little.
  cosine: afterWarmUp(({ steps, warmupSteps }, step) =>
    glide(1, 0.01, (step - warmupSteps) / (steps - warmupSteps)),
  ),
  '1cycle': oneCycle,
  // Detectron's: a tenth after two thirds of the run, and a hundredth after eight ninths.
  step: afterWarmUp(({ steps }, step) => 0.1 ** [2 / 3, 8 / 9].filter((at) => step >= at * steps).length),
  // The peak holds until 40% of the run, and then falls in a straight line.
  trapezoid: afterWarmUp(({ steps }, step) => Math.min(1, (steps - step) / (0.6 * steps))),
} satisfies Record<string, (length: Length, step: number) => Pace>;

export type ScheduleName = keyof typeof schedules;

/** `stepsPerEpoch` is fractional where accumulation does not divide an epoch's batches. */
export function scheduleEpochs(epochs: number, stepsPerEpoch: number, epochsApart = 1): Schedule {
  const stepsIn = (count: number): number => Math.ceil(count * stepsPerEpoch - 1e-6);
  const steps = stepsIn(epochs);
  return { steps, warmupSteps: Math.min(Math.ceil(steps / 10), 500), validateEvery: stepsIn(epochsApart) };
}

/** The default length. A small data set gets more epochs, but by default no more validations. */
export function scheduleDefault(stepsPerEpoch: number, epochsApart?: number): Schedule {
  const { epochs, leastSteps } = trainDefaults;
  const needed = Math.max(epochs, Math.ceil(leastSteps / stepsPerEpoch));
  return scheduleEpochs(needed, stepsPerEpoch, epochsApart ?? Math.ceil(needed / epochs));
}
