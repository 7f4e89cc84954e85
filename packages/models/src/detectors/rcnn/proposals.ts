import type { ImageBatch } from '../../network/network.ts';
import type { Regions } from '../../parts/roi-pooling.ts';

/** The regions that came with the images. */
export function proposalsOf({ proposals }: ImageBatch): Regions {
  if (proposals) return proposals;
  throw new Error('This network judges regions from outside. Give its images `proposals`.');
}
