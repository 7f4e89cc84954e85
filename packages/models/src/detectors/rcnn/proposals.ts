import { DetError } from '@det/core';
import type { ImageBatch, Regions } from '../../network/network.ts';

/** The regions that came with the images. */
export function proposalsOf({ proposals }: ImageBatch): Regions {
  if (proposals) return proposals;
  throw new DetError('bad-option', 'This network judges regions from outside. Give its images `proposals`.', {
    option: 'proposals',
  });
}
