import { parseOptions } from '@det/core';
import { z } from 'zod';
import type { Architecture, Task } from '../../network/network.ts';
import { Decoder } from './decoder.ts';
import { CrossStage, normed } from './hybrid-encoder.ts';
import { denoisingLoss, matchedLosses } from './losses.ts';
import { RealTimeDetr } from './network.ts';
import { realTimeOptions, width } from './options.ts';

const finestStride = 8;
const blocksPerFusion = 3;

/** The published sizes for these backbones. Any other takes ResNet-18's. */
const sizesByBackbone: Record<string, object | undefined> = {
  resnet34: { decoderLayers: 4 },
  resnet50: { decoderLayers: 6, fusionChannels: 256 },
  resnet101: { decoderLayers: 6, fusionChannels: 384, encoderChannels: 384, encoderHidden: 2048 },
};

const schemaFor = (task: Task) =>
  z.object({
    ...realTimeOptions(task),
    /** Makes the backbone a ResNet-D, as in the published weights. An imported model has it. */
    resnetD: z.boolean().default(false),
    /** The width of the RepVGG blocks that fuse the levels. It is 384 on ResNet-101. */
    fusionChannels: width(128),
    /** How many points each head of the decoder samples on each level. */
    points: width(4),
  });

export type RtDetrOptions = z.input<ReturnType<typeof schemaFor>>;

/**
 * RT-DETRv2 (Lv et al., 2024): a hybrid encoder makes a pyramid, its best cells become the queries, and a short decoder
 * refines their boxes by deformable attention. It needs no NMS.
 */
export const rtDetrV2: Architecture<RtDetrOptions> = (task, options) => {
  const given = { ...sizesByBackbone[options.backbone ?? ''], ...options };
  const config = parseOptions(schemaFor(task), given, 'rt-detr-v2');
  const channels = config.encoderChannels;
  return new RealTimeDetr(task.classCount, config, {
    name: 'rt-detr-v2',
    levelsOf: (features) => features.filter(({ stride }) => stride >= finestStride),
    blocks: {
      lateral: () => normed(channels, channels, 1, { activation: 'silu' }),
      fusion: () => new CrossStage(2 * channels, config.fusionChannels, channels, blocksPerFusion),
      downsampler: () => normed(channels, channels, 3, { stride: 2, activation: 'silu' }),
    },
    projects: true,
    createDecoder: (levels) =>
      new Decoder(task.classCount, { ...config, points: Array(levels).fill(config.points) }),
    matchedLosses: (first, layers, truth) => matchedLosses([first, ...layers], truth),
    denoisingLoss,
  });
};
