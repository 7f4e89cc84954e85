import type { Variant } from '../variant.ts';
import { type YoloV1Options, yoloV1 } from './yolov1.ts';
import { type Yolo9000Options, type YoloV2Options, yolo9000, yoloV2 } from './yolov2.ts';
import { type YoloV3Options, yoloV3 } from './yolov3.ts';

const listed = ['resnet18'] as const;
const v1 = { family: 'yolov1', architecture: yoloV1, size: 448, listed };
const v3 = { family: 'yolov3', architecture: yoloV3, size: 608, listed };

export const yoloVariants = {
  'yolov1-*': { ...v1, ownBackbone: 'yolonet' } satisfies Variant<YoloV1Options>,
  'fast-yolo-*': {
    ...v1,
    ownBackbone: 'yolonet-fast',
    config: { fast: true },
  } satisfies Variant<YoloV1Options>,
  'yolov2-*': {
    family: 'yolov2',
    architecture: yoloV2,
    size: 608,
    ownBackbone: 'darknet19',
    listed,
  } satisfies Variant<YoloV2Options>,
  'yolo9000-*': {
    family: 'yolo9000',
    architecture: yolo9000,
    size: 544,
    ownBackbone: 'darknet19',
    listed,
  } satisfies Variant<Yolo9000Options>,
  'yolov3-*': { ...v3, ownBackbone: 'darknet53' } satisfies Variant<YoloV3Options>,
  'yolov3-*-spp': {
    ...v3,
    ownBackbone: 'darknet53',
    config: { form: 'spp' },
  } satisfies Variant<YoloV3Options>,
  'yolov3-*-tiny': {
    ...v3,
    size: 416,
    ownBackbone: 'darknet-tiny',
    config: { form: 'tiny' },
  } satisfies Variant<YoloV3Options>,
};
