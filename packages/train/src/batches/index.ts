export type { VariedImage } from './arguments.ts';
export { noAugmentation } from './augmentation.ts';
export { type Batch, Batches, type BatchOptions } from './batches.ts';
export type { VariedObject } from './objects.ts';
export { drawSamples, type PreviewOptions, previewAugmentation } from './sheet.ts';
