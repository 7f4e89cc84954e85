import { retinaNetLayout } from '../../import/torchvision/retinanet.ts';
import type { Variant } from '../variant.ts';
import { type RetinaNetOptions, retinaNet } from './retinanet.ts';

export const retinaNetVariants = {
  'retinanet-*-fpn': {
    family: 'retinanet',
    architecture: retinaNet,
    listed: ['resnet18', 'resnet34', 'resnet50', 'resnet101'],
    torchvision: retinaNetLayout,
  },
  'retinanet-*-fpn-v2': {
    family: 'retinanet',
    architecture: retinaNet,
    config: { version: 2 },
    listed: ['resnet50'],
    torchvision: retinaNetLayout,
  },
} satisfies Record<string, Variant<RetinaNetOptions>>;
