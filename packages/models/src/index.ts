export { isModelName, listModels, type ModelInfo, type ModelName } from './detectors/catalogue.ts';
export { type CenterNetOptions, centerNet } from './detectors/centernet/centernet.ts';
export { type DetrOptions, detr } from './detectors/detr/detr.ts';
export { dpm, hogDpm } from './detectors/dpm/dpm.ts';
export type { DpmOptions, HogDpmOptions } from './detectors/dpm/options.ts';
export { atrousFasterRcnn } from './detectors/faster-rcnn/atrous.ts';
export {
  c4Schema,
  FasterRcnnC4,
  type FasterRcnnC4Options,
  fasterRcnnC4,
} from './detectors/faster-rcnn/c4.ts';
export { type FasterRcnnOptions, fasterRcnn } from './detectors/faster-rcnn/faster-rcnn.ts';
export { type OriginalFasterRcnnOptions, originalFasterRcnn } from './detectors/faster-rcnn/original.ts';
export { type FasterRcnnPlusOptions, fasterRcnnPlus } from './detectors/faster-rcnn/plus.ts';
export { fasterRcnnTdm, type TdmOptions } from './detectors/faster-rcnn/tdm.ts';
export { type FcosOptions, fcos } from './detectors/fcos/fcos.ts';
export { type MaskRcnnOptions, maskRcnn } from './detectors/mask-rcnn/mask-rcnn.ts';
export { type OverFeatOptions, overFeat } from './detectors/overfeat/overfeat.ts';
export { type RFcnOptions, rFcn } from './detectors/r-fcn/r-fcn.ts';
export { type FastRcnnOptions, fastRcnn } from './detectors/rcnn/fast-rcnn.ts';
export { type RcnnOptions, rcnn } from './detectors/rcnn/rcnn.ts';
export { type SppNetOptions, sppNet } from './detectors/rcnn/spp-net.ts';
export { type RetinaNetOptions, retinaNet } from './detectors/retinanet/retinanet.ts';
export { type RtDetrOptions, rtDetrV2 } from './detectors/rt-detr/rt-detr.ts';
export {
  DefaultBoxes,
  type DefaultBoxOptions,
  resolveScales,
  scalesSchema,
} from './detectors/ssd/default-boxes.ts';
export { type DssdOptions, dssd } from './detectors/ssd/dssd.ts';
export {
  MultiBox,
  type MultiBoxNeck,
  type MultiBoxParts,
  multiBoxLoss,
  multiBoxOptions,
} from './detectors/ssd/multibox.ts';
export { type SsdOptions, ssd } from './detectors/ssd/ssd.ts';
export { type SsdLiteOptions, ssdLite } from './detectors/ssd/ssdlite.ts';
export type { ViolaJonesOptions } from './detectors/viola-jones/options.ts';
export { violaJones } from './detectors/viola-jones/viola-jones.ts';
export { type YoloV1Options, yoloV1 } from './detectors/yolo/yolov1.ts';
export { type Yolo9000Options, type YoloV2Options, yolo9000, yoloV2 } from './detectors/yolo/yolov2.ts';
export { type YoloV3Options, yoloV3 } from './detectors/yolo/yolov3.ts';
export * from './export/index.ts';
export { type CreateOptions, createDetector, startsTrained } from './import/create.ts';
export { isDarknetCfg } from './import/darknet/cfg-file.ts';
export { readTree, type TreeClasses } from './import/darknet/tree-file.ts';
export { type LoadOptions, loadDetector } from './import/load.ts';
export { isPretrainedName, type PretrainedInfo, type PretrainedName } from './import/published.ts';
export { type ClassOptions, withClasses } from './import/transfer.ts';
export type { Detection, DetectionResult } from './inference/detections.ts';
export { type DetectOptions, Detector } from './inference/detector.ts';
export * from './inference/proposals/index.ts';
export { singlePass, type TestTime, testTimeSchema } from './inference/views/test-time.ts';
export { type TilingOptions, tilingSchema } from './inference/views/tiles.ts';
export { type DrawnDetection, drawDetections } from './media/draw/draw.ts';
export {
  type FrameFacts,
  type Trackable,
  type Tracked,
  Tracker,
  type TrackerOptions,
} from './media/tracking/tracker.ts';
export * from './media/video/index.ts';
export type { Augmentation } from './network/augmentation.ts';
export {
  type Backbone,
  type FeatureShape,
  type Freezing,
  lastChannels,
  unitNormalisation,
} from './network/backbone.ts';
export { type ClassRows, declareClassRows } from './network/class-rows.ts';
export type {
  Architecture,
  ImageBatch,
  LabelledImage,
  Network,
  Predictions,
  PredictOptions,
  Targets,
  Task,
} from './network/network.ts';
export {
  type ImageInputs,
  imageArguments,
  loadFor,
  type PlacedImage,
  type Preprocessing,
  resizedSize,
  scaleBoxes,
  toImageBatch,
} from './network/preprocessing.ts';
export { queryShortage } from './network/queries.ts';
export type { Stage, StageContext, StageSample } from './network/stage.ts';
export { accumulate } from './parts/accumulate.ts';
export { type AnchorSize, type Clustering, clusterAnchors } from './parts/anchor-clustering.ts';
export { type AnchorOptions, Anchors, anchorOptions } from './parts/anchors.ts';
export { AlexNet } from './parts/backbones/alexnet.ts';
export { type BackboneName, backboneOptions, createBackbone } from './parts/backbones/backbones.ts';
export { Branches, inceptionName } from './parts/backbones/branches.ts';
export { DarknetBackbone } from './parts/backbones/darknet.ts';
export { EffNet } from './parts/backbones/effnet.ts';
export { GoogLeNet } from './parts/backbones/googlenet.ts';
export { InceptionResNetV2 } from './parts/backbones/inception-resnet.ts';
export { applyDilatedLastStage, applyLastStage, dilatedTrunkMap } from './parts/backbones/later-stages.ts';
export { type CreateLayer, maxPooling, normedLayers } from './parts/backbones/layers.ts';
export { MobileNet, type MobileNetOptions } from './parts/backbones/mobilenet.ts';
export { ResNet, type ResNetOptions } from './parts/backbones/resnet.ts';
export { ShuffleNet } from './parts/backbones/shufflenet.ts';
export { type BackboneStage, StagedBackbone } from './parts/backbones/staged.ts';
export { Trunk, trunkLevel, trunkMap, trunkMaps, trunkStride } from './parts/backbones/trunk.ts';
export { Vgg16 } from './parts/backbones/vgg.ts';
export { type BoxRegression, boxLoss, squaredBoxLoss } from './parts/box-loss.ts';
export { cellCorners } from './parts/cells.ts';
export { applyLayers, type Layer } from './parts/chain.ts';
export { matchCrowds } from './parts/crowds.ts';
export { type LayerPlan, LayerStack } from './parts/darknet/layer-stack.ts';
export * as darknetLayers from './parts/darknet/layers.ts';
export { fitMap, withEvenSides } from './parts/fit-map.ts';
export { focalClassLoss, priorBias } from './parts/focal.ts';
export { hardNegativeLoss, hardNegativeOptions } from './parts/hard-negatives.ts';
export * from './parts/heads/index.ts';
export { imagePyramid } from './parts/image-pyramid.ts';
export * from './parts/masks/index.ts';
export { type CreateNorm, Deconvolutions } from './parts/necks/deconvolution.ts';
export { Fpn, type FpnOptions } from './parts/necks/fpn.ts';
export { type ModulationOptions, TopDownModulation } from './parts/necks/modulation.ts';
export { Upsampler, type UpsamplerOptions } from './parts/necks/upsampler.ts';
export {
  bestOfEachClass,
  bestScores,
  candidatesPerLevel,
  type DenseLevel,
  decodeLevel,
  foregroundScores,
  joinRows,
  nmsSchema,
  type SuppressOptions,
  suppress,
} from './parts/postprocess.ts';
export { ResidualBlock } from './parts/residual-block.ts';
export {
  countRegions,
  poolFromPyramid,
  poolRegions,
  type Regions,
  wholeImages,
} from './parts/roi-pooling.ts';
export { type SamplingOptions, sampleBalanced } from './parts/sampling.ts';
export { WordTree } from './parts/word-tree.ts';
export { assignWeights } from './weights/assign.ts';
export { type Checkpoint, type CheckpointExtras, readCheckpoint } from './weights/checkpoint.ts';
export { cocoClasses, isUnusedSlot } from './weights/coco-classes.ts';
export type { DownloadProgress } from './weights/download.ts';
