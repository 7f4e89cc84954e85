import type { Variant } from '../variant.ts';
import { type FastRcnnOptions, fastRcnn } from './fast-rcnn.ts';
import { type RcnnOptions, rcnn } from './rcnn.ts';
import { type SppNetOptions, sppNet } from './spp-net.ts';

export const rcnnVariants = {
  'rcnn-*': {
    family: 'rcnn',
    architecture: rcnn,
    ownBackbone: 'alexnet',
    listed: ['vgg16', 'resnet18'],
  } satisfies Variant<RcnnOptions>,
  'spp-net-*': {
    family: 'spp-net',
    architecture: sppNet,
    listed: ['alexnet', 'resnet18'],
  } satisfies Variant<SppNetOptions>,
  'fast-rcnn-*': {
    family: 'fast-rcnn',
    architecture: fastRcnn,
    listed: ['vgg16', 'resnet18'],
  } satisfies Variant<FastRcnnOptions>,
};
