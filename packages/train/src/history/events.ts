import type { Intervals } from '../metrics/interval.ts';
import type { FieldFigures, Figures } from '../metrics/metrics.ts';

/** One validation: a line of metrics.jsonl. */
export interface Validation extends FieldFigures, Intervals {
  /** 0 where the run scored the trained model that it started from. */
  step: number;
  /** Passes over the training images so far. It may be fractional. */
  epoch: number;
  /** The time spent on the run, over all its resumptions. */
  seconds: number;
  learningRate: number;
  /** The stage that had just been fitted. Absent during gradient descent. */
  stage?: string;
  /** At step 0: whether the labels have classes that the model has yet to learn, so that it is no result to keep. */
  lacksClasses?: true;
  /** Each term's mean over the steps since the last validation. */
  losses: Record<string, number>;
  /** Each term's mean on validation images, without augmentation. */
  validationLosses?: Record<string, number>;
  /** How many validation images were scored. With `trainOnAll` there are none, and every figure is null. */
  images: number;
  /** COCO's figures on them. */
  box: Figures;
}

/** The course that a run has chosen. A timed run reports it once it has measured its speed. */
export interface PlanEvent {
  type: 'plan';
  steps: number;
  epochs: number;
  /** Over all ranks and accumulated batches. */
  imagesPerStep: number;
  optimiser: string;
  schedule: string;
  /** The schedule's peak. */
  learningRate: number;
  /** A timed run corrects its `steps` as it goes, so that it ends on time. */
  isTimed: boolean;
}

export interface StepEvent {
  type: 'step';
  /** How many steps are done. */
  step: number;
  /** Undefined while a timed run is still measuring its speed. */
  steps: number | undefined;
  epoch: number;
  learningRate: number;
  /** The sum of `losses`. */
  loss: number;
  losses: Record<string, number>;
  /** Until gradient descent ends. */
  secondsLeft: number;
}

/** Work that goes image by image. */
export interface TaskEvent {
  type: 'task';
  task: 'proposing regions' | 'labelling' | 'validating';
  done: number;
  total: number;
}

/** How far one of the network's stages is with one of its activities. */
export interface StageEvent {
  type: 'stage';
  stage: string;
  activity: string;
  done: number;
  total: number;
}

export type TrainEvent =
  | PlanEvent
  | StepEvent
  | TaskEvent
  | StageEvent
  | ({ type: 'validation'; isBest: boolean } & Validation)
  | { type: 'warning'; message: string };
