// @det/train/internal: for det's own packages. Any release may change it.
export { representativeSamples } from './data/statistics.ts';
export { evaluationReportPath } from './report/page.ts';
