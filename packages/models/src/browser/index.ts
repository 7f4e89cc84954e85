// `@det/models/browser`: runs exported files, tracks and counts. Nothing under it imports Node or the addon.
export {
  type Box,
  DetError,
  type ErrorCode,
  type MaskPixels,
  maskArea,
  maskPixels,
  maskPolygons,
  type Rle,
} from '@det/core/portable';
export type { ExportMetadata } from '../export/metadata.ts';
export type { OnnxRuntime } from '../export/session.ts';
export type { Keypoint } from '../fields/field.ts';
export type { Detection, DetectionResult } from '../inference/detections.ts';
export {
  type Count,
  type Countable,
  type CountEvent,
  Counter,
  type CounterOptions,
} from '../media/tracking/counter.ts';
export type { FrameFacts } from '../media/tracking/stream.ts';
export { type Trackable, type Tracked, Tracker, type TrackerOptions } from '../media/tracking/tracker.ts';
export { loadOnnxDetector, type OnnxDetector, type OnnxOptions } from './detector.ts';
export type { OnnxSource } from './file.ts';
export type { BrowserImage } from './pixels.ts';
