// @det/train/internal: for det's own packages. Any release may change it.

export { NoLabelsError } from './data/load.ts';
export { representativeSamples } from './data/statistics.ts';
export { type Evaluation, evaluateDetections } from './evaluate.ts';
export { fields } from './fields/fields.ts';
export { isStart } from './history/best.ts';
export { describeAp, type Interval, type Intervals, isTelling } from './metrics/interval.ts';
export { scoredFields } from './metrics/metrics.ts';
export { evaluationReportPath } from './report/page.ts';
export { listClasses } from './training/kept-classes.ts';
