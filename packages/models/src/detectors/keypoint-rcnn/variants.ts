import type { Variant } from '../variant.ts';
import { type KeypointRcnnOptions, keypointRcnn } from './keypoint-rcnn.ts';

export const keypointRcnnVariants = {
  'keypoint-rcnn-*-fpn': {
    family: 'keypoint-rcnn',
    architecture: keypointRcnn,
    listed: ['resnet18', 'resnet34', 'resnet50', 'resnet101'],
  },
} satisfies Record<string, Variant<KeypointRcnnOptions>>;
