import type { Variant } from '../variant.ts';
import { type MaskRcnnOptions, maskRcnn } from './mask-rcnn.ts';

export const maskRcnnVariants = {
  'mask-rcnn-*-fpn': {
    family: 'mask-rcnn',
    architecture: maskRcnn,
    listed: ['resnet18', 'resnet34', 'resnet50', 'resnet101'],
  },
  'mask-rcnn-*-fpn-v2': {
    family: 'mask-rcnn',
    architecture: maskRcnn,
    config: { version: 2 },
    listed: ['resnet50'],
  },
} satisfies Record<string, Variant<MaskRcnnOptions>>;
