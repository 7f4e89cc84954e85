import type { Variant } from '../variant.ts';
import { type FcosOptions, fcos } from './fcos.ts';

export const fcosVariants = {
  'fcos-*-fpn': {
    family: 'fcos',
    architecture: fcos,
    listed: ['resnet18', 'resnet50'],
  },
  // Its pyramid and subnets cost a twelfth of the paper's, which leaves most of a short run to the backbone.
  'fcos-*-fpn-lite': {
    family: 'fcos',
    architecture: fcos,
    config: { channels: 96, depth: 2 },
    size: 512,
    listed: ['resnet18'],
  },
} satisfies Record<string, Variant<FcosOptions>>;
