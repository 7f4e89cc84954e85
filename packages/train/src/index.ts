// What the manual and the examples use.
export type { VariedImage } from './batches/arguments.ts';
export { noAugmentation } from './batches/augmentation.ts';
export { type Batch, Batches, type BatchOptions } from './batches/batches.ts';
export { drawSamples, type PreviewOptions, previewAugmentation } from './batches/sheet.ts';
export { type CompareOptions, compareRuns } from './compare/compare.ts';
export type { ComparedRun, Comparison, Difference, Score } from './compare/comparison.ts';
export { writeComparison } from './compare/page.ts';
export { type CheckedDataset, checkDataset } from './data/check.ts';
export { loadClassFolders } from './data/class-folders.ts';
export {
  type Dataset,
  type DatasetFormat,
  type LabelledKeypoint,
  type LabelledObject,
  type Problem,
  type Sample,
  selectSplit,
} from './data/dataset.ts';
export { checkImages } from './data/image-checks.ts';
export { type LoadDatasetOptions, loadDataset } from './data/load.ts';
export { selectClasses } from './data/select-classes.ts';
export { findSharedImages } from './data/shared-images.ts';
export {
  type ClassStatistics,
  describeDataset,
  type KeypointStatistics,
  type Statistics,
} from './data/statistics.ts';
export { type DetectedImage, writeDetections } from './data/write/detections.ts';
export { type WritableFormat, type WriteDatasetOptions, writeDataset } from './data/write/write.ts';
export { detectSplit, type EvaluateOptions, evaluate, type SplitDetections } from './evaluate.ts';
export type { VariedObject } from './geometry/objects.ts';
export type {
  PlanEvent,
  StageEvent,
  StepEvent,
  TaskEvent,
  TrainEvent,
  Validation,
} from './history/events.ts';
export type { ClassFigures, Figures, Metrics, ScoredBox } from './metrics/metrics.ts';
export { readDetections, writeResults } from './metrics/results.ts';
export {
  detectionLimitWarning,
  type MetricName,
  type ScoreOptions,
  scoreDetections,
} from './metrics/score.ts';
export { type EvaluateProposalsOptions, evaluateProposals } from './proposals/evaluate.ts';
export { type ProposalsFileOptions, withProposals } from './proposals/file.ts';
export {
  type ProposalMetrics,
  type RecallFigures,
  type RecallOptions,
  scoreProposals,
} from './proposals/recall.ts';
export { type QuantizeOptions, type QuantizeResult, quantize } from './quantize.ts';
export {
  type AnalyseOptions,
  type Analysis,
  analyse,
  type ClassAnalysis,
  type Confusion,
  type JudgedImage,
} from './report/analyse.ts';
export type { KeypointErrors } from './report/keypoint-errors.ts';
export { type LinePlot, linePlot } from './report/line-plot.ts';
export { type Findings, type Report, writeReport } from './report/page.ts';
export type { OperatingPoint } from './report/threshold.ts';
export type { ErrorKind, Verdict } from './report/verdicts.ts';
export type { Mistake } from './review/mistakes.ts';
export { type RankedPhoto, type RankPhotosOptions, rankPhotos } from './review/next-photos.ts';
export { type ReviewPageOptions, writeReview } from './review/page.ts';
export { type ReviewOptions, reviewLabels } from './review/review.ts';
export { generateScenes, type SceneOptions } from './scenes/generate.ts';
export { type CheckpointFacts, describeCheckpoint, type TrainingFacts } from './stored/describe.ts';
export { findLearningRate, type RateFinderOptions } from './training/lr-find.ts';
export { Optimiser, type OptimiserName } from './training/optimisers.ts';
export type { TrainOptions } from './training/options.ts';
export type { RateCurve } from './training/rate-curve.ts';
export { type Pace, type ScheduleName, schedules } from './training/schedule.ts';
export {
  createTrainingStep,
  type StepResult,
  type TrainingStep,
  type TrainingStepOptions,
} from './training/step.ts';
export { type TrainResult, train } from './training/train.ts';
export { WeightAverage } from './training/weight-average.ts';
