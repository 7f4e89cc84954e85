import type { Variant } from '../variant.ts';
import { type GflOptions, gfl } from './gfl.ts';

export const gflVariants = {
  'gfl-*-lite': {
    family: 'gfl',
    architecture: gfl,
    size: 512,
    sizes: { least: 320, most: 768 },
    listed: ['resnet18'],
  },
} satisfies Record<string, Variant<GflOptions>>;
