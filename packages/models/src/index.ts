// What the manual and the examples use. The other entry points are parts, detectors and internal.
export { isModelName, type ModelName } from './detectors/catalogue.ts';
export { type DetrOptions, detr } from './detectors/detr/detr.ts';
export { dpm } from './detectors/dpm/dpm.ts';
export type { DpmOptions } from './detectors/dpm/options.ts';
export { type FcosOptions, fcos } from './detectors/fcos/fcos.ts';
export { type RcnnOptions, rcnn } from './detectors/rcnn/rcnn.ts';
export { type DssdOptions, dssd } from './detectors/ssd/dssd.ts';
export { type SsdOptions, ssd } from './detectors/ssd/ssd.ts';
export { type Yolo9000Options, yolo9000 } from './detectors/yolo/yolov2.ts';
export {
  type ExportCheck,
  type ExportMetadata,
  type ExportOptions,
  type ExportResult,
  exportOnnx,
} from './export/index.ts';
export type { Keypoint } from './fields/field.ts';
export { cocoKeypoints, type KeypointLayout, mirrorOf } from './fields/keypoint-layout.ts';
export { pasteMask } from './fields/paste.ts';
export { type CreateOptions, createDetector } from './import/create.ts';
export { listModels, type ModelInfo } from './import/importers.ts';
export { loadDetector } from './import/load.ts';
export type { ModelInput } from './import/model-input.ts';
export type { LoadOptions } from './import/options.ts';
export type { PretrainedInfo } from './import/published.ts';
export { type ClassOptions, withClasses } from './import/transfer.ts';
export type { Detection, DetectionResult } from './inference/detections.ts';
export { type DetectOptions, Detector } from './inference/detector.ts';
export type { PictureInput, RawPixels } from './inference/picture-input.ts';
export { proposeRegions } from './inference/proposals/propose.ts';
export type { TilingOptions } from './inference/views/tiles.ts';
export { type CsvResult, toCsv } from './media/csv.ts';
export { type CropOptions, cropDetections, type SaveCropsOptions, saveCrops } from './media/draw/crop.ts';
export { type DrawnDetection, type DrawOptions, drawDetections } from './media/draw/draw.ts';
export type { VideoStyle } from './media/draw/track-painter.ts';
export {
  type Count,
  type Countable,
  type CountEvent,
  Counter,
  type CounterOptions,
} from './media/tracking/counter.ts';
export type { FrameFacts } from './media/tracking/stream.ts';
export {
  type Trackable,
  type Tracked,
  Tracker,
  type TrackerOptions,
} from './media/tracking/tracker.ts';
export { type DetectedFrame, type DetectVideoOptions, detectVideo } from './media/video/detect.ts';
export { probeVideo, type VideoFacts } from './media/video/probe.ts';
export { type ReadVideoOptions, readVideo, type VideoFrame } from './media/video/read.ts';
export type { VideoSource } from './media/video/source.ts';
export { type DrawnFrame, type WriteVideoOptions, writeVideo } from './media/video/write.ts';
export type { Augmentation } from './network/augmentation.ts';
export { type Backbone, type FeatureShape, type Freezing, lastChannels } from './network/backbone.ts';
export { type ClassRows, declareClassRows } from './network/class-rows.ts';
export type {
  Architecture,
  ImageBatch,
  LabelledImage,
  Network,
  Predictions,
  PredictOptions,
  Regions,
  Targets,
  Task,
  TestTime,
} from './network/network.ts';
export type { Preprocessing } from './network/preprocessing.ts';
export type { Stage, StageContext, StageDetector, StageSample } from './network/stage.ts';
export { accumulate } from './parts/accumulate.ts';
export { type AnchorSize, type Clustering, clusterAnchors } from './parts/anchor-clustering.ts';
export { type AnchorOptions, Anchors } from './parts/anchors.ts';
export { AlexNet } from './parts/backbones/alexnet.ts';
export type { BackboneName } from './parts/backbones/backbones.ts';
export { EffNet } from './parts/backbones/effnet.ts';
export { GoogLeNet } from './parts/backbones/googlenet.ts';
export { MobileNet, type MobileNetOptions } from './parts/backbones/mobilenet.ts';
export { ResNet, type ResNetOptions } from './parts/backbones/resnet.ts';
export { ShuffleNet } from './parts/backbones/shufflenet.ts';
export { type BoxRegression, boxLoss } from './parts/box-loss.ts';
export { Subnet, type SubnetOptions } from './parts/heads/subnet.ts';
export { type DenseLevel, decodeLevel, type SuppressOptions, suppress } from './parts/postprocess.ts';
export { WordTree } from './parts/word-tree.ts';
export type { CheckpointExtras } from './weights/checkpoint.ts';
export { cocoClasses } from './weights/coco-classes.ts';
export type { DownloadProgress } from './weights/download.ts';
