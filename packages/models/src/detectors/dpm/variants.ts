import type { Variant } from '../variant.ts';
import { dpm, hogDpm } from './dpm.ts';
import type { DpmOptions, HogDpmOptions } from './options.ts';

export const dpmVariants = {
  dpm: { family: 'dpm', architecture: hogDpm, listed: [] } satisfies Variant<HogDpmOptions>,
  'dpm-*': {
    family: 'dpm',
    architecture: dpm,
    size: 512,
    listed: ['alexnet', 'resnet18'],
  } satisfies Variant<DpmOptions>,
};
