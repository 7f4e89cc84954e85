import type { Variant } from '../variant.ts';
import type { ViolaJonesOptions } from './options.ts';
import { violaJones } from './viola-jones.ts';

export const violaJonesVariants = {
  'viola-jones': { family: 'viola-jones', architecture: violaJones, listed: [] },
} satisfies Record<string, Variant<ViolaJonesOptions>>;
