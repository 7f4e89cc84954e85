import type { Variant } from '../variant.ts';
import { type DetrOptions, detr } from './detr.ts';

export const detrVariants = {
  'detr-*': {
    family: 'detr',
    architecture: detr,
    listed: ['resnet18', 'resnet50'],
  },
} satisfies Record<string, Variant<DetrOptions>>;
