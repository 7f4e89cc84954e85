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
  /** What it expects a validation to take. */
  validationSeconds: number;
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
  return { schedule, images, stageSeconds: seconds - descent, validationSeconds: validation };
}

/** A schedule that will end this near to its deadline, as a share of the deadline, is left as it is. */
const slackShare = 0.02;

/** The mean of some steps' seconds, without the pauses among them, such as that of a suspended process. */
export function usualSeconds(durations: readonly number[]): number {
  const median = durations.toSorted((a, b) => a - b)[durations.length >> 1];
  const usual = durations.filter((seconds) => seconds <= 10 * median);
  return usual.reduce((sum, seconds) => sum + seconds, 0) / usual.length;
}

/**
 * At `step`: the schedule that ends at `deadline`, now that steps and validations have shown what they cost. A validation
 * still comes after every `validateEvery` steps, and at the end.
 */
export function refit(
  schedule: Schedule,
  { step, seconds, deadline }: Record<'step' | 'seconds' | 'deadline', number>,
  costs: Pick<Costs, 'step' | 'validation'>,
): Schedule {
  const { steps, validateEvery } = schedule;
  const spareAt = (end: number): number => {
    const validations = Math.ceil(end / validateEvery) - Math.floor(step / validateEvery);
    return deadline - seconds - (end - step) * costs.step - validations * costs.validation;
  };
  if (step === steps || !(costs.step > 0) || Math.abs(spareAt(steps)) <= slackShare * deadline)
    return schedule;
  // A run that is far behind must still lower its learning rate before it ends.
  const least = Math.min(steps, step + Math.ceil(steps / 25));
  let end = Math.max(least, step + Math.floor((deadline - seconds) / costs.step));
  while (end > least && spareAt(end) < 0) end--;
  return { ...schedule, steps: end };
}
