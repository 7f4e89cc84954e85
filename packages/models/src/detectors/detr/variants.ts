import type { Variant } from '../../variant.ts';
import { type DetrOptions, detr } from './detr.ts';
import { detrLayout } from './transformers.ts';

export const detrVariants = {
  'detr-*': {
    family: 'detr',
    architecture: detr,
    listed: ['resnet18', 'resnet50'],
    transformers: detrLayout,
  },
} satisfies Record<string, Variant<DetrOptions>>;
