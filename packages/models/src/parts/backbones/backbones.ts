import { DetError } from '@det/core';
import { z } from 'zod';
import type { Backbone, Freezing } from '../../network/backbone.ts';
import type { Task } from '../../network/network.ts';
import { AlexNet } from './alexnet.ts';
import { darknetBackbones } from './darknet.ts';
import { EffNet } from './effnet.ts';
import { GoogLeNet } from './googlenet.ts';
import { HgNet } from './hgnet.ts';
import { InceptionResNetV2 } from './inception-resnet.ts';
import { MobileNet, type MobileNetOptions } from './mobilenet.ts';
import { ResNet } from './resnet.ts';
import { ShuffleNet } from './shufflenet.ts';
import { Vgg16 } from './vgg.ts';

const backbones = {
  resnet18: (options) => new ResNet({ depth: 18, ...options }),
  resnet34: (options) => new ResNet({ depth: 34, ...options }),
  resnet50: (options) => new ResNet({ depth: 50, ...options }),
  resnet101: (options) => new ResNet({ depth: 101, ...options }),
  resnext50: (options) => new ResNet({ depth: 50, groups: { count: 32, width: 4 }, ...options }),
  resnext101: (options) => new ResNet({ depth: 101, groups: { count: 32, width: 8 }, ...options }),
  alexnet: (options) => new AlexNet(options),
  vgg16: (options) => new Vgg16(options),
  'mobilenet-v1': (options) => new MobileNet({ version: 1, ...options }),
  'mobilenet-v2': (options) => new MobileNet({ version: 2, ...options }),
  'mobilenet-v3': (options) => new MobileNet({ version: 3, ...options }),
  googlenet: (options) => new GoogLeNet(options),
  'inception-resnet-v2': (options) => new InceptionResNetV2(options),
  'shufflenet-v1': (options) => new ShuffleNet({ version: 1, ...options }),
  'shufflenet-v2': (options) => new ShuffleNet({ version: 2, ...options }),
  effnet: (options) => new EffNet(options),
  'hgnet-v2-b0': (options) => new HgNet('b0', options),
  'hgnet-v2-b2': (options) => new HgNet('b2', options),
  'hgnet-v2-b4': (options) => new HgNet('b4', options),
  'hgnet-v2-b5': (options) => new HgNet('b5', options),
  ...darknetBackbones,
} satisfies Record<string, (options: Freezing) => Backbone>;

export type BackboneName = keyof typeof backbones;

export const backboneNames = Object.keys(backbones) as BackboneName[];

/** What an architecture needs to know of a backbone before building it, mostly to choose its defaults. */
export interface BackboneTraits {
  /** If its classifier has dense layers fc6 and fc7: the side of its input in pixels, and of fc6's in cells. */
  denseLayers?: { cropSize: number; pooledSide: number };
  /** The detectors that were published on it, and so default to their papers' settings. */
  publishedWith?: 'yolo' | 'ssdlite';
  /** Whether it costs about as much as ResNet-50, or more. */
  isLarge?: boolean;
  /** Builds it with other last layers, for torchvision's mobile detectors. */
  withTail?(options: Freezing & Pick<MobileNetOptions, 'reducedTail' | 'tailMaps'>): Backbone;
}

const large: BackboneName[] = [
  'resnet50',
  'resnet101',
  'resnext50',
  'resnext101',
  'inception-resnet-v2',
  'hgnet-v2-b4',
  'hgnet-v2-b5',
];

const traits: Record<string, BackboneTraits> = {
  ...Object.fromEntries(large.map((name) => [name, { isLarge: true }])),
  alexnet: { denseLayers: { cropSize: 227, pooledSide: 6 } },
  vgg16: { denseLayers: { cropSize: 224, pooledSide: 7 }, isLarge: true },
  'mobilenet-v1': { publishedWith: 'ssdlite' },
  'mobilenet-v2': { publishedWith: 'ssdlite' },
  'mobilenet-v3': {
    publishedWith: 'ssdlite',
    withTail: (options) => new MobileNet({ ...options, version: 3 }),
  },
  ...Object.fromEntries(Object.keys(darknetBackbones).map((name) => [name, { publishedWith: 'yolo' }])),
} satisfies Partial<Record<BackboneName, BackboneTraits>>;

/** The traits of the backbone that an architecture's options name. The options need not have been checked. */
export const backboneTraits = (options?: { backbone?: string }): BackboneTraits =>
  traits[options?.backbone ?? ''] ?? {};

/** The options that choose a backbone, for an architecture's schema. A trained one is partly frozen by default. */
export const backboneOptions = ({ pretrained }: Task) => ({
  /** The backbone's name. */
  backbone: z.enum(backboneNames).default('resnet18'),
  /** Keeps the backbone's batch norms as they were trained. */
  frozenNorm: z.boolean().default(pretrained),
  /** How many of the backbone's stages do not train. The stem is the first. */
  frozenStages: z
    .int()
    .min(0)
    .max(5)
    .default(pretrained ? 2 : 0),
  /** Batch norm's epsilon. By default, the backbone's own. */
  epsilon: z.number().min(0).optional(),
  /** Narrows or widens a ResNet, whose own is 64. There are no published weights for other values. */
  stemChannels: z.int().min(1).max(512).optional(),
});

/** Builds the backbone that `backboneOptions` chose. */
export function createBackbone({
  backbone,
  frozenNorm,
  frozenStages,
  epsilon,
  stemChannels,
  resnetD,
}: Freezing & { backbone: BackboneName; stemChannels?: number; resnetD?: boolean }): Backbone {
  const options = { frozenNorm, frozenStages, epsilon, stemChannels, resnetD };
  const created = backbones[backbone](options);
  if (stemChannels && !(created instanceof ResNet)) {
    throw new DetError(
      'bad-option',
      `Only a ResNet's width can change. Leave out \`stemChannels\` with ${backbone}.`,
      { option: 'stemChannels' },
    );
  }
  if (resnetD && !(created instanceof ResNet))
    throw new DetError('bad-option', `${backbone} is no ResNet. Leave out \`resnetD\`.`, {
      option: 'resnetD',
    });
  return created;
}
