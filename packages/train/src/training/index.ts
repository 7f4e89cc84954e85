export { Optimiser, type OptimiserName } from './optimisers.ts';
export type { TrainEvent, TrainOptions, Validation } from './options.ts';
export { createTrainingStep, type StepResult, type TrainingStep } from './step.ts';
export { type TrainResult, train } from './train.ts';
