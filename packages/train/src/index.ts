export { loadClassFolders } from './data/class-folders.ts';
export {
  type Dataset,
  type DatasetFormat,
  type LabelledObject,
  type Problem,
  type Sample,
  selectSplit,
} from './data/dataset.ts';
export { checkImages, findSharedImages, findUnreadableImages } from './data/image-checks.ts';
export { type LoadDatasetOptions, loadDataset } from './data/load.ts';
export { type EvaluateOptions, evaluate } from './evaluate.ts';
export type { ClassFigures, Figures, Metrics, ScoredBox } from './metrics/metrics.ts';
export { readDetections } from './metrics/results.ts';
export {
  detectionLimitWarning,
  METRIC_NAMES,
  type MetricName,
  type ScoreOptions,
  scoreDetections,
} from './metrics/score.ts';
export { generateScenes, type SceneOptions } from './scenes.ts';
export { type Batch, Batches, type BatchOptions } from './training/batches.ts';
export { Optimiser, type OptimiserName } from './training/optimisers.ts';
export type { TrainEvent, TrainOptions, Validation } from './training/options.ts';
export { createTrainingStep, type StepResult, type TrainingStep } from './training/step.ts';
export { type TrainResult, train } from './training/train.ts';
