import type { Variant } from '../../variant.ts';
import { type FasterRcnnOptions, fasterRcnn } from './faster-rcnn.ts';
import { fasterRcnnLayout } from './torchvision.ts';

export const fasterRcnnVariants = {
  'faster-rcnn-*-fpn': {
    family: 'faster-rcnn',
    architecture: fasterRcnn,
    listed: ['resnet18', 'resnet34', 'resnet50', 'resnet101'],
    torchvision: fasterRcnnLayout,
  },
} satisfies Record<string, Variant<FasterRcnnOptions>>;
