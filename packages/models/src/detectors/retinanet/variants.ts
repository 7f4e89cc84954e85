import type { Variant } from '../variant.ts';
import { type RetinaNetOptions, retinaNet } from './retinanet.ts';

export const retinaNetVariants = {
  'retinanet-*-fpn': {
    family: 'retinanet',
    architecture: retinaNet,
    listed: ['resnet18', 'resnet34', 'resnet50', 'resnet101'],
  },
  'retinanet-*-fpn-v2': {
    family: 'retinanet',
    architecture: retinaNet,
    config: { version: 2 },
    listed: ['resnet50'],
  },
} satisfies Record<string, Variant<RetinaNetOptions>>;
