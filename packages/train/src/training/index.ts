export type { StageEvent, StepEvent, TaskEvent, TrainEvent, Validation } from '../history/events.ts';
export { findLearningRate, type RateFinderOptions } from './lr-find.ts';
export { Optimiser, type OptimiserName } from './optimisers.ts';
export type { TrainOptions } from './options.ts';
export type { RateCurve } from './rate-curve.ts';
export { type Pace, type ScheduleName, schedules } from './schedule.ts';
export { createTrainingStep, type StepResult, type TrainingStep, type TrainingStepOptions } from './step.ts';
export { type TrainResult, train } from './train.ts';
export { WeightAverage } from './weight-average.ts';
