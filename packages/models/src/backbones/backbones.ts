import { z } from 'zod';
import type { Task } from '../network.ts';
import type { Backbone, Freezing } from './backbone.ts';
import { ResNet } from './resnet.ts';

const backbones = {
  resnet18: (options) => new ResNet({ depth: 18, ...options }),
  resnet34: (options) => new ResNet({ depth: 34, ...options }),
  resnet50: (options) => new ResNet({ depth: 50, ...options }),
  resnet101: (options) => new ResNet({ depth: 101, ...options }),
} satisfies Record<string, (options: Freezing) => Backbone>;

export type BackboneName = keyof typeof backbones;

export const backboneNames = Object.keys(backbones) as BackboneName[];

/** The options that choose a backbone, for an architecture's schema. A trained one is partly frozen by default. */
export const backboneOptions = ({ pretrained }: Task) => ({
  backbone: z.enum(backboneNames).default('resnet18'),
  frozenNorm: z.boolean().default(pretrained),
  frozenStages: z
    .int()
    .min(0)
    .max(5)
    .default(pretrained ? 2 : 0),
  epsilon: z.number().min(0).optional(),
  /** Narrows or widens a ResNet, whose own is 64. There are no published weights for other values. */
  stemChannels: z.int().min(1).max(512).optional(),
});

export function createBackbone({
  backbone,
  frozenNorm,
  frozenStages,
  epsilon,
  stemChannels,
}: Freezing & { backbone: BackboneName; stemChannels?: number }): Backbone {
  const options = { frozenNorm, frozenStages, epsilon, stemChannels };
  const created = backbones[backbone](options);
  if (stemChannels && !(created instanceof ResNet)) {
    throw new Error(`Only a ResNet's width can change. Leave out \`stemChannels\` with ${backbone}.`);
  }
  return created;
}
