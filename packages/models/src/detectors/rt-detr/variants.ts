import type { Variant } from '../variant.ts';
import { type RtDetrOptions, rtDetrV2 } from './rt-detr.ts';

export const rtDetrVariants = {
  'rt-detr-v2-*': {
    family: 'rt-detr',
    architecture: rtDetrV2,
    listed: ['resnet18', 'resnet50'],
  },
} satisfies Record<string, Variant<RtDetrOptions>>;
