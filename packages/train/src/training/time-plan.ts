import { fewestImages } from '../history/best.ts';
import type { Schedule } from './schedule.ts';

/** What a timed run has measured, in seconds. */
export interface Costs {
  step: number;
  /** Scoring one validation image. */
  image: number;
  /** The part of a validation that does not grow with its images: its loss, and the files that it writes. */
  validation: number;
  /** Fitting each of the network's stages. */
  stages: readonly number[];
}

export interface Workload {
  warmupSteps: number;
  /** The least number of steps between validations. */
  stepsApart: number;
  /** How many validation images there are, and whether a plan may take fewer. */
  images: number;
  maySample: boolean;
}

export interface TimePlan {
  schedule: Schedule;
  /** How many images each validation scores. */
  images: number;
  /** What it leaves for the stages and their validations. */
  stageSeconds: number;
}

/** Validations that a run could do without may bring their total up to this share of its time. */
const validationShare = 0.06;
/** Those that it needs, after gradient descent and after each stage, score fewer images to stay within this. */
const neededShare = 0.15;

/** The longest schedule that fits the `seconds` that are left after a warm-up. */
export function planTime(seconds: number, costs: Costs, workload: Workload): TimePlan {
  const { warmupSteps, stepsApart, maySample } = workload;
  const stageCount = costs.stages.length;
  const affordable = ((neededShare * seconds) / (1 + stageCount) - costs.validation) / costs.image;
  const images = Math.min(
    workload.images,
    maySample ? Math.max(fewestImages, Math.floor(affordable)) : Infinity,
  );
  const validation = costs.validation + images * costs.image;
  const descent = costs.stages.reduce((left, stage) => left - stage - validation, seconds);
  const validations = Math.max(
    1,
    Math.floor(Math.min((validationShare * descent) / validation, descent / costs.step / stepsApart)),
  );
  const steps = warmupSteps + Math.max(1, Math.floor((descent - validations * validation) / costs.step));
  const schedule = { steps, warmupSteps, validateEvery: Math.ceil(steps / validations) };
  return { schedule, images, stageSeconds: seconds - descent };
}

/** A schedule that will end this near to its deadline, as a share of the deadline, is left as it is. */
const slackShare = 0.02;

/**
 * After a validation at `step`: the schedule that ends at `deadline`, now that steps and validations have shown what
 * they cost. A validation still comes after every `validateEvery` steps, and at the end.
 */
export function refit(
  schedule: Schedule,
  { step, seconds, deadline }: Record<'step' | 'seconds' | 'deadline', number>,
  costs: Pick<Costs, 'step' | 'validation'>,
): Schedule {
  const { validateEvery } = schedule;
  const left = deadline - seconds;
  const planned = schedule.steps - step;
  const needed = planned * costs.step + Math.ceil(planned / validateEvery) * costs.validation;
  if (planned === 0 || Math.abs(needed - left) <= slackShare * deadline) return schedule;
  const cycle = validateEvery * costs.step + costs.validation;
  const cycles = Math.max(0, Math.floor(left / cycle));
  const rest = Math.max(0, Math.floor((left - cycles * cycle - costs.validation) / costs.step));
  // A run that is far behind must still lower its learning rate before it ends.
  const least = Math.min(planned, Math.ceil(validateEvery / 4));
  return { ...schedule, steps: step + Math.max(least, cycles * validateEvery + rest) };
}
