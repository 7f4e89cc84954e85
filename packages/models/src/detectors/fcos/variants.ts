import type { Variant } from '../../variant.ts';
import { type FcosOptions, fcos } from './fcos.ts';
import { fcosLayout } from './torchvision.ts';

export const fcosVariants = {
  'fcos-*-fpn': {
    family: 'fcos',
    architecture: fcos,
    listed: ['resnet18', 'resnet50'],
    torchvision: fcosLayout,
  },
} satisfies Record<string, Variant<FcosOptions>>;
