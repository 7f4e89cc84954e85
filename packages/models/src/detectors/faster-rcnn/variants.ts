import type { Variant } from '../variant.ts';
import { atrousFasterRcnn } from './atrous.ts';
import { type FasterRcnnC4Options, fasterRcnnC4 } from './c4.ts';
import { type FasterRcnnOptions, fasterRcnn } from './faster-rcnn.ts';
import { type OriginalFasterRcnnOptions, originalFasterRcnn } from './original.ts';
import { type FasterRcnnPlusOptions, fasterRcnnPlus } from './plus.ts';
import { fasterRcnnTdm, type TdmOptions } from './tdm.ts';

const family = 'faster-rcnn';

export const fasterRcnnVariants = {
  'faster-rcnn-*-fpn': {
    family,
    architecture: fasterRcnn,
    listed: ['resnet18', 'resnet34', 'resnet50', 'resnet101', 'mobilenet-v3'],
  } satisfies Variant<FasterRcnnOptions>,
  'faster-rcnn-*-fpn-v2': {
    family,
    architecture: fasterRcnn,
    config: { version: 2 },
    listed: ['resnet50'],
  } satisfies Variant<FasterRcnnOptions>,
  'faster-rcnn-*-320-fpn': {
    family,
    architecture: fasterRcnn,
    config: { coarse: true },
    size: 448,
    listed: ['mobilenet-v3'],
  } satisfies Variant<FasterRcnnOptions>,
  'faster-rcnn-*-c4': {
    family,
    architecture: fasterRcnnC4,
    listed: ['resnet18', 'resnet50', 'resnet101'],
  } satisfies Variant<FasterRcnnC4Options>,
  'faster-rcnn-*-atrous': {
    family,
    architecture: atrousFasterRcnn,
    listed: ['inception-resnet-v2'],
  } satisfies Variant<FasterRcnnC4Options>,
  'faster-rcnn-*-tdm': {
    family,
    architecture: fasterRcnnTdm,
    listed: ['resnet18', 'inception-resnet-v2'],
  } satisfies Variant<TdmOptions>,
  'faster-rcnn-*-plus': {
    family,
    architecture: fasterRcnnPlus,
    listed: ['resnet18', 'resnet101'],
  } satisfies Variant<FasterRcnnPlusOptions>,
  'faster-rcnn-*': {
    family,
    architecture: originalFasterRcnn,
    listed: ['vgg16', 'resnet18'],
  } satisfies Variant<OriginalFasterRcnnOptions>,
};
