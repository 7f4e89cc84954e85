export { type Batch, Batches, type BatchOptions } from './batches.ts';
