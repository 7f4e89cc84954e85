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
  return { schedule: { steps, warmupSteps, validateEvery: Math.ceil(steps / validations) }, images };
}
