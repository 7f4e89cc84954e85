export type { Backbone, FeatureShape, Freezing } from './backbones/backbone.ts';
export { type BackboneName, backboneOptions, createBackbone } from './backbones/backbones.ts';
export { ResNet, type ResNetOptions } from './backbones/resnet.ts';
export { isModelName, listModels, type ModelInfo, type ModelName } from './catalogue.ts';
export { type Checkpoint, type CheckpointExtras, readCheckpoint } from './checkpoint.ts';
export { type CreateOptions, createDetector } from './create.ts';
export { type Detection, type DetectionResult, type DetectOptions, Detector } from './detector.ts';
export { type FasterRcnnOptions, fasterRcnn } from './detectors/faster-rcnn/faster-rcnn.ts';
export { type RetinaNetOptions, retinaNet } from './detectors/retinanet/retinanet.ts';
export { type DrawnDetection, drawDetections } from './draw.ts';
export { BoxHead, type SampledRegions, sampleRegions } from './heads/box-head.ts';
export { Rpn, type RpnOptions } from './heads/rpn.ts';
export { Subnet, type SubnetOptions } from './heads/subnet.ts';
export { type LoadOptions, loadDetector } from './load.ts';
export { Fpn, type FpnOptions } from './necks/fpn.ts';
export type {
  Architecture,
  Augmentation,
  ImageBatch,
  LabelledImage,
  Network,
  Predictions,
  PredictOptions,
  Targets,
  Task,
} from './network.ts';
export { type AnchorOptions, Anchors, anchorOptions } from './parts/anchors.ts';
export { type BoxRegression, boxLoss } from './parts/box-loss.ts';
export {
  bestScores,
  type DenseLevel,
  decodeLevel,
  type SuppressOptions,
  suppress,
} from './parts/postprocess.ts';
export { poolFromPyramid, type Regions } from './parts/roi-pooling.ts';
export { type SamplingOptions, sampleBalanced } from './parts/sampling.ts';
export {
  type ImageInputs,
  imageArguments,
  loadFor,
  type PlacedImage,
  type Preprocessing,
  resizedSize,
  toImageBatch,
} from './preprocessing.ts';
export { assignWeights } from './weights/assign.ts';
export type { DownloadProgress } from './weights/download.ts';
