// @det/models/internal: for det's own packages. Any release may change it.
export type { Field, FieldSettings, FieldTargets, FieldValues } from './fields/field.ts';
export {
  isNumbered,
  maxKeypoints,
  numberedKeypoints,
  oksSigmas,
  plainName,
} from './fields/keypoint-layout.ts';
export { leastPointScore } from './fields/point-score.ts';
export { isKnownName } from './import/importers.ts';
export { resolveSource } from './import/source.ts';
export { parseClassThresholds } from './inference/class-filter.ts';
export { singlePass, testTimeSchema } from './inference/views/test-time.ts';
export { tilingSchema } from './inference/views/tiles.ts';
export { type CaptionPlace, placeCaptions } from './media/draw/captions.ts';
export { wideCharacters } from './media/draw/text.ts';
export { videoStyleSchema } from './media/draw/track-painter.ts';
export { describeVideoSource, isVideoName } from './media/video/source.ts';
export {
  type ImageInputs,
  imageArguments,
  loadFor,
  resizedSize,
  scaleBoxes,
  toImageBatch,
} from './network/preprocessing.ts';
export { queryShortage } from './network/queries.ts';
export { type MaskedObject, type MaskGrid, packMasks } from './parts/masks/targets.ts';
export { Calibration } from './quantization/calibration.ts';
export type { Photo } from './quantization/trial.ts';
export { assignWeights } from './weights/assign.ts';
export {
  type Checkpoint,
  type Description,
  descriptionOf,
  isQuantizedCheckpoint,
  readCheckpoint,
} from './weights/checkpoint.ts';
export { isUnusedSlot } from './weights/coco-classes.ts';
export { takeLicenceNotice } from './weights/licence.ts';
