export type { Augmentation } from './augmentation.ts';
export { AlexNet } from './backbones/alexnet.ts';
export {
  type Backbone,
  type FeatureShape,
  type Freezing,
  lastChannels,
  unitNormalisation,
} from './backbones/backbone.ts';
export { type BackboneName, backboneOptions, createBackbone } from './backbones/backbones.ts';
export { Branches, inceptionName } from './backbones/branches.ts';
export { DarknetBackbone } from './backbones/darknet.ts';
export { EffNet } from './backbones/effnet.ts';
export { GoogLeNet } from './backbones/googlenet.ts';
export { InceptionResNetV2 } from './backbones/inception-resnet.ts';
export { applyDilatedLastStage, applyLastStage, dilatedTrunkMap } from './backbones/later-stages.ts';
export { type CreateLayer, maxPooling, normedLayers } from './backbones/layers.ts';
export { MobileNet, type MobileNetOptions } from './backbones/mobilenet.ts';
export { ResNet, type ResNetOptions } from './backbones/resnet.ts';
export { ShuffleNet } from './backbones/shufflenet.ts';
export { type BackboneStage, StagedBackbone } from './backbones/staged.ts';
export { Trunk, trunkLevel, trunkMap, trunkMaps, trunkStride } from './backbones/trunk.ts';
export { Vgg16 } from './backbones/vgg.ts';
export { isModelName, listModels, type ModelInfo, type ModelName } from './catalogue.ts';
export { type Checkpoint, type CheckpointExtras, readCheckpoint } from './checkpoint.ts';
export { type CreateOptions, createDetector, startsTrained } from './create.ts';
export { isDarknetCfg } from './darknet/cfg-file.ts';
export { type LayerPlan, LayerStack } from './darknet/layer-stack.ts';
export * as darknetLayers from './darknet/layers.ts';
export { readTree, type TreeClasses } from './darknet/tree-file.ts';
export type { Detection, DetectionResult } from './detections.ts';
export { type DetectOptions, Detector } from './detector.ts';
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
export { type DrawnDetection, drawDetections } from './draw/draw.ts';
export * from './export/index.ts';
export * from './heads/index.ts';
export { type LoadOptions, loadDetector } from './load.ts';
export * from './masks/index.ts';
export { type CreateNorm, Deconvolutions } from './necks/deconvolution.ts';
export { Fpn, type FpnOptions } from './necks/fpn.ts';
export { type ModulationOptions, TopDownModulation } from './necks/modulation.ts';
export { Upsampler, type UpsamplerOptions } from './necks/upsampler.ts';
export type {
  Architecture,
  ImageBatch,
  LabelledImage,
  Network,
  Predictions,
  PredictOptions,
  Targets,
  Task,
} from './network.ts';
export { accumulate } from './parts/accumulate.ts';
export { type AnchorSize, type Clustering, clusterAnchors } from './parts/anchor-clustering.ts';
export { type AnchorOptions, Anchors, anchorOptions } from './parts/anchors.ts';
export { type BoxRegression, boxLoss, squaredBoxLoss } from './parts/box-loss.ts';
export { cellCorners } from './parts/cells.ts';
export { applyLayers, type Layer } from './parts/chain.ts';
export { matchCrowds } from './parts/crowds.ts';
export { fitMap, withEvenSides } from './parts/fit-map.ts';
export { focalClassLoss, priorBias } from './parts/focal.ts';
export { hardNegativeLoss, hardNegativeOptions } from './parts/hard-negatives.ts';
export { imagePyramid } from './parts/image-pyramid.ts';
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
export {
  type ImageInputs,
  imageArguments,
  loadFor,
  type PlacedImage,
  type Preprocessing,
  resizedSize,
  scaleBoxes,
  toImageBatch,
} from './preprocessing.ts';
export { cocoClasses, isUnusedSlot } from './pretrained/coco-classes.ts';
export { isPretrainedName, type PretrainedInfo, type PretrainedName } from './pretrained/table.ts';
export * from './proposals/index.ts';
export type { Stage, StageContext, StageSample } from './stage.ts';
export {
  type FrameFacts,
  type Trackable,
  type Tracked,
  Tracker,
  type TrackerOptions,
} from './tracking/tracker.ts';
export { queryShortage } from './transformer/queries.ts';
export * from './video/index.ts';
export { singlePass, type TestTime, testTimeSchema } from './views/test-time.ts';
export { type TilingOptions, tilingSchema } from './views/tiles.ts';
export { assignWeights } from './weights/assign.ts';
export { type ClassRows, declareClassRows } from './weights/class-rows.ts';
export type { DownloadProgress } from './weights/download.ts';
export { type ClassOptions, withClasses } from './weights/transfer.ts';
