export {
  type AnalyseOptions,
  type Analysis,
  analyse,
  type ClassAnalysis,
  type Confusion,
  type JudgedImage,
} from './analyse.ts';
export { type LinePlot, linePlot } from './line-plot.ts';
export { evaluationReportPath, type Findings, type Report, writeReport } from './page.ts';
export type { OperatingPoint } from './threshold.ts';
export type { ErrorKind, Verdict } from './verdicts.ts';
