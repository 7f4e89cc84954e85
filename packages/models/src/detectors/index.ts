// @det/models/detectors: more built-in architectures, as functions for `createDetector`.
export { type CenterNetOptions, centerNet } from './centernet/centernet.ts';
export { type CspYoloOptions, cspYolo } from './csp-yolo/csp-yolo.ts';
export { type DFineOptions, dFine } from './d-fine/d-fine.ts';
export { hogDpm } from './dpm/dpm.ts';
export type { HogDpmOptions } from './dpm/options.ts';
export { atrousFasterRcnn } from './faster-rcnn/atrous.ts';
export { type FasterRcnnC4Options, fasterRcnnC4 } from './faster-rcnn/c4.ts';
export { type FasterRcnnOptions, fasterRcnn } from './faster-rcnn/faster-rcnn.ts';
export { type OriginalFasterRcnnOptions, originalFasterRcnn } from './faster-rcnn/original.ts';
export { type FasterRcnnPlusOptions, fasterRcnnPlus } from './faster-rcnn/plus.ts';
export { fasterRcnnTdm, type TdmOptions } from './faster-rcnn/tdm.ts';
export { type GflOptions, gfl } from './gfl/gfl.ts';
export { type KeypointRcnnOptions, keypointRcnn } from './keypoint-rcnn/keypoint-rcnn.ts';
export { type MaskRcnnOptions, maskRcnn } from './mask-rcnn/mask-rcnn.ts';
export { type OverFeatOptions, overFeat } from './overfeat/overfeat.ts';
export { type RFcnOptions, rFcn } from './r-fcn/r-fcn.ts';
export { type FastRcnnOptions, fastRcnn } from './rcnn/fast-rcnn.ts';
export { type SppNetOptions, sppNet } from './rcnn/spp-net.ts';
export { type RetinaNetOptions, retinaNet } from './retinanet/retinanet.ts';
export { type RtDetrOptions, rtDetrV2 } from './rt-detr/rt-detr.ts';
export { DefaultBoxes, type DefaultBoxOptions, resolveScales, scalesSchema } from './ssd/default-boxes.ts';
export {
  MultiBox,
  type MultiBoxNeck,
  type MultiBoxParts,
  multiBoxLoss,
  multiBoxOptions,
} from './ssd/multibox.ts';
export { type SsdLiteOptions, ssdLite } from './ssd/ssdlite.ts';
export type { ViolaJonesOptions } from './viola-jones/options.ts';
export { violaJones } from './viola-jones/viola-jones.ts';
export { type YoloV1Options, yoloV1 } from './yolo/yolov1.ts';
export { type YoloV2Options, yoloV2 } from './yolo/yolov2.ts';
export { type YoloV3Options, yoloV3 } from './yolo/yolov3.ts';
