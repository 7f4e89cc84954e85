export { type EvaluateProposalsOptions, evaluateProposals } from './evaluate.ts';
export { type ProposalsFileOptions, withProposals } from './file.ts';
export { type ProposalMetrics, type RecallFigures, type RecallOptions, scoreProposals } from './recall.ts';
