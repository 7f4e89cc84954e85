// `@det/core/internal`: plumbing that det's own packages share. Any release may change it.

export { setTransposed, sumsOf } from './compiler/borrowed.ts';
export { memoryLimit } from './compiler/memory-limit.ts';
export { type Part, partsOf } from './compiler/parts.ts';
export { shareOfPeak } from './compiler/peak.ts';
export { engineOptionsSchema } from './compiler/target.ts';
export { findLaunch } from './distributed/launch.ts';
export { inSharedBatch } from './distributed/shared-batch.ts';
export {
  inheritAccess,
  replaceAtomically,
  replaceableFile,
  withStagingFolder,
  writeFileAtomically,
} from './files/atomic.ts';
export { cacheRoot } from './files/cache-root.ts';
export { readFailure, writeFailure } from './files/failure.ts';
export { foldersToMake, makeFolder } from './files/folder.ts';
export { pngChunk } from './files/png-chunk.ts';
export { withCleanUpAtExit } from './files/process-end.ts';
export { digestOfFile, isSealed, sealed, sealVideo } from './files/seal.ts';
export { readLines, readText, splitLines, syntaxError, unreadableText } from './files/text.ts';
export { childNamed, escapeXml, fitsXml, parseXml, type XmlElement } from './files/xml.ts';
export { nodesOf } from './graph/order.ts';
export { type Grid, type Rounding, roundingOf, setRoundings } from './graph/quantization.ts';
export { discardUpdatesAfter, keepUpdatesIf, pendingChanges } from './graph/updates.ts';
export { groupBy } from './group-by.ts';
export * from './image/internal.ts';
export { lookAhead } from './look-ahead.ts';
export { sharedArea } from './masks/algebra.ts';
export { maxCoordinate, toSpans } from './masks/rasterise.ts';
export { decodeRle, decodeWith, encodeRle, forEachColumnRun, type Spans, SpanWriter } from './masks/rle.ts';
export { type Layer, layersOf } from './ops/layers.ts';
export { shiftImages } from './ops/prepare-images.ts';
export { functionSchema } from './options.ts';
export { selectiveSearchSchema, selectiveSearchVersion } from './proposals/selective-search.ts';
export type { WritableTensor } from './weights/dtypes.ts';
export type { ModuleRecord, SavedModule } from './weights/pytorch/modules.ts';
export { readSavedModule, readTensorNames } from './weights/read-tensors.ts';
