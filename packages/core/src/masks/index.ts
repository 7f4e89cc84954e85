export { maskBox, maskIou, mergeMasks, sharedArea } from './algebra.ts';
export { maskPolygons } from './outline.ts';
export { type MaskPixels, maskFromPixels, maskPixels } from './pixels.ts';
export { maxCoordinate, rasterise, toSpans } from './rasterise.ts';
export { decodeRle, encodeRle, forEachColumnRun, maskArea, type Spans, SpanWriter } from './rle.ts';
export { isRle, type Polygons, type Rle, type Segmentation } from './segmentation.ts';
