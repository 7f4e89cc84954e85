// `@det/core/portable`: what det's browser entry shares with Node. It imports neither Node nor the addon.
export { areaOf, type Box, iouOf } from './boxes/box.ts';
export { DetError, type ErrorCode } from './errors/error.ts';
export type { ImageSize, Pixels } from './image/load.ts';
export { shrunkSize } from './image/shrunk-size.ts';
export * from './masks/index.ts';
export { toSpans } from './masks/rasterise.ts';
export { encodeRle, forEachColumnRun, type Spans, SpanWriter } from './masks/rle.ts';
export { parseOptions } from './options.ts';
