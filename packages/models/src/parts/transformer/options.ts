import { DetError } from '@det/core';
import { z } from 'zod';
import type { Task } from '../../network/network.ts';
import { backboneOptions } from '../backbones/backbones.ts';

/** The options that the set detectors share, for an architecture's schema. */
export const setOptions = (task: Task) => ({
  ...backboneOptions(task),
  /** A factor on the backbone's learning rate. */
  backboneRate: z
    .number()
    .positive()
    .default(task.pretrained ? 0.1 : 1),
  /** The attention heads, each of at most 64 channels. */
  heads: z.int().min(1).default(8),
  /** The transformer's width. In RT-DETRv2 and D-FINE, the decoder's. */
  channels: z.int().min(1).default(256),
});

/** With AdamW and 4 images a step, this gives the papers' rate of 10⁻⁴. */
export const rateShare = 0.25;

const maxHeadDepth = 64;

/** Throws unless attention can have these sizes. Sine positions also need a multiple of 4. */
export function checkHeads(owner: string, option: string, channels: number, heads: number): void {
  if (channels % 4 === 0 && channels % heads === 0 && channels <= maxHeadDepth * heads) return;
  throw new DetError(
    'bad-option',
    `${owner}: \`${option}\` must be a multiple of 4 and of \`heads\`, with at most ${maxHeadDepth} for each head, but ${channels} were given for ${heads} heads.`,
    { option: 'heads' },
  );
}
