export { joinRanks } from './join.ts';
export { Ranks, RanksError, StoppedError } from './ranks.ts';
export { globalCount } from './shared-batch.ts';
