import type { Variant } from '../variant.ts';
import { type CenterNetOptions, centerNet } from './centernet.ts';

export const centerNetVariants = {
  'centernet-*': {
    family: 'centernet',
    architecture: centerNet,
    size: 512,
    listed: ['resnet18', 'resnet101'],
  },
} satisfies Record<string, Variant<CenterNetOptions>>;
