import type { Variant } from '../variant.ts';
import { type OverFeatOptions, overFeat } from './overfeat.ts';

export const overFeatVariants = {
  'overfeat-*': { family: 'overfeat', architecture: overFeat, size: 512, listed: ['alexnet', 'resnet18'] },
} satisfies Record<string, Variant<OverFeatOptions>>;
