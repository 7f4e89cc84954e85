import { parseOptions } from '@det/core';
import { z } from 'zod';
import type { Architecture, Task } from '../../network/network.ts';
import { RealTimeDetr } from '../rt-detr/network.ts';
import { realTimeOptions } from '../rt-detr/options.ts';
import { Decoder } from './decoder.ts';
import { encoderBlocks } from './encoder.ts';
import { denoisingLoss, matchedLosses } from './losses.ts';

/** The published sizes, where they differ from the defaults, which are S's. */
const scales = {
  n: {
    encoderChannels: 128,
    encoderHidden: 512,
    fusionChannels: 21,
    fusionBlocks: 2,
    channels: 128,
    hidden: 512,
    points: [6, 6],
  },
  s: {},
  m: { fusionChannels: 128, fusionBlocks: 2, decoderLayers: 4 },
  l: { fusionChannels: 128, fusionBlocks: 3, decoderLayers: 6 },
  x: {
    encoderChannels: 384,
    encoderHidden: 2048,
    fusionChannels: 192,
    fusionBlocks: 3,
    decoderLayers: 6,
    curvature: 8,
  },
};

export type Scale = keyof typeof scales;

const schemaFor = (task: Task) =>
  z.object({
    ...realTimeOptions(task),
    /** Sets the defaults of the widths and depths. */
    scale: z.enum(Object.keys(scales) as Scale[]).default('s'),
    /** The width of the RepVGG blocks that fuse the levels. */
    fusionChannels: z.int().min(1).default(64),
    /** How many RepVGG blocks each half of a fusion has. */
    fusionBlocks: z.int().min(1).default(1),
    /**
     * How many points each head of the decoder samples on each level, finest first. It takes that many of the
     * backbone's last maps.
     */
    points: z.array(z.int().min(1)).min(1).default([3, 6, 3]),
    /** The steps between an edge's least and greatest shift. */
    bins: z.int().min(4).multipleOf(2).default(32),
    /** An edge moves by at most twice this share of its box's side. transformers calls it `up`. */
    reach: z.number().positive().default(0.5),
    /** The higher, the finer the steps among small shifts. transformers calls it `reg_scale`. */
    curvature: z.number().positive().default(4),
  });

export type DFineOptions = z.input<ReturnType<typeof schemaFor>>;

/**
 * D-FINE (Peng et al., 2024): an RT-DETR whose decoder refines a distribution for each edge of a box, and teaches its
 * earlier layers the last one's. It needs no NMS.
 */
export const dFine: Architecture<DFineOptions> = (task, options) => {
  const config = parseOptions(schemaFor(task), { ...scales[options.scale ?? 's'], ...options }, 'd-fine');
  return new RealTimeDetr(task.classCount, config, {
    name: 'd-fine',
    levelsOf: (features) => features.slice(-config.points.length),
    blocks: encoderBlocks(config),
    projects: config.encoderChannels !== config.channels,
    createDecoder: (levels) =>
      new Decoder(task.classCount, { ...config, points: config.points.slice(-levels) }),
    matchedLosses: (first, layers, truth) => matchedLosses(first, layers, truth, config),
    denoisingLoss: (layers, matches, truth) => denoisingLoss(layers, matches, truth, config),
  });
};
