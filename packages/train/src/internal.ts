// @det/train/internal: for det's own packages. Any release may change it.

export { comparisonTables, explainComparison } from './compare/tables.ts';
export { NoLabelsError } from './data/load.ts';
export { listPhotos } from './data/photos.ts';
export { representativeSamples } from './data/statistics.ts';
export { copyPhotos } from './data/write/write.ts';
export { type Evaluation, evaluateDetections } from './evaluate.ts';
export { fields, mirrorFaultOf } from './fields/fields.ts';
export { isStart } from './history/best.ts';
export { describeAp, type Interval, isTelling } from './metrics/interval.ts';
export { scoredFields } from './metrics/metrics.ts';
export { evaluationReportPath } from './report/page.ts';
export { holdsRun } from './stored/run.ts';
export { listClasses } from './training/kept-classes.ts';
