import type { Variant } from '../variant.ts';
import { type RFcnOptions, rFcn } from './r-fcn.ts';

export const rFcnVariants = {
  'r-fcn-*': { family: 'r-fcn', architecture: rFcn, listed: ['resnet18', 'resnet50', 'resnet101'] },
} satisfies Record<string, Variant<RFcnOptions>>;
