import { parseOptions } from '@det/core';
import { z } from 'zod';
import type { Architecture, Task } from '../../network/network.ts';
import { backboneOptions, createBackbone } from '../../parts/backbones/backbones.ts';
import type { LayerPlan } from '../../parts/darknet/layer-stack.ts';
import { convolution, dense, dropout, maxPool, output, route, shortcut } from '../../parts/darknet/layers.ts';
import { channelsOption, isDarknetBackbone } from './options.ts';
import { createNeck, mapOfStride, Yolo } from './yolo.ts';
import { YoloV1Head } from './yolov1-head.ts';

const schemaFor = (task: Task, isPublished: boolean) =>
  z.object({
    ...backboneOptions(task),
    /** Fast YOLO has three convolutions after its backbone in the place of four, and a third dense layer. */
    fast: z.boolean().default(false),
    /** The width of the widest layers after the backbone, a multiple of 64. The others are in proportion. */
    channels: channelsOption(isPublished),
    /** The width of the last convolution, which the first dense layer reads. */
    lastChannels: z
      .int()
      .min(1)
      .max(4096)
      .default(isPublished ? 1024 : 32),
    /** The width of the last hidden dense layer. */
    hidden: z.int().min(1).max(16_384).default(4096),
    /** The share of that layer's outputs that training drops. */
    dropout: z.number().min(0).lt(1).default(0.5),
    /** A cell's side in pixels, which makes the paper's S = 7 at size 448. */
    cell: z.literal([32, 64]).default(task.size < 448 ? 32 : 64),
    /** How many boxes a cell predicts, the paper's B. */
    boxesPerCell: z.int().min(1).max(16).default(2),
    /** The weight of the boxes in the loss, the paper's λcoord. */
    boxWeight: z.number().min(0).default(5),
    /** The weight of the boxes without an object in the loss, the paper's λnoobj. */
    backgroundWeight: z.number().min(0).default(0.5),
    /** Batch norm in the convolutions after the backbone. The paper has none. */
    batchNorm: z.boolean().default(!isPublished),
    /**
     * Makes each dense matrix the sum of a slowly learning free one and one block that all cells share. The paper
     * does not.
     */
    shareCells: z.boolean().default(!isPublished),
  });

type Schema = ReturnType<typeof schemaFor>;
export type YoloV1Options = z.input<Schema>;

/** The width of Fast YOLO's first dense layer. */
const fastBottleneck = 256;
/** How much slower the free part of a shared dense layer learns than the shared part. */
const freeGain = 0.02;
/** The outputs are linear and under 1, so their first weights must add little noise. */
const outputGain = 0.06;

/**
 * A dense layer between two grids, whose matrix is the sum of a free one and one block that every cell applies to
 * itself. It can express just what a plain one can, but what one cell learns serves them all from the start. A plain
 * one must learn each cell apart, which takes more images than a small data set has.
 */
function sharedDense(channels: number, side: number, biases?: number[]): LayerPlan[] {
  return [
    convolution(channels, 1, {
      batchNorm: false,
      activation: 'linear',
      biases,
      gain: biases && outputGain,
    }),
    route([-2]),
    dense(channels, { side, activation: 'linear', deviation: 0, gain: freeGain }),
    shortcut(-3, biases ? 'linear' : 'leaky'),
  ];
}

function convolutions({ fast, channels, lastChannels, cell, batchNorm }: z.output<Schema>): LayerPlan[] {
  const layer = (filters: number, stride = 1): LayerPlan => convolution(filters, 3, { stride, batchNorm });
  const first = fast
    ? [...(cell === 64 ? [maxPool(2)] : []), layer(channels)]
    : [layer(channels), layer(channels, cell / 32)];
  return [...first, layer(channels), layer(lastChannels)];
}

function denseLayers(config: z.output<Schema>, side: number, classCount: number): LayerPlan[] {
  const { fast, hidden, boxesPerCell } = config;
  const outputs = 5 * boxesPerCell + classCount;
  if (!config.shareCells) {
    return [
      ...(fast ? [dense(fastBottleneck, { activation: 'linear' })] : []),
      dense(hidden),
      dropout(config.dropout),
      dense(outputs, { side, activation: 'linear', deviation: 0.001 }),
    ];
  }
  // Each predictor starts as a box in the middle of its cell, and each of another size.
  const boxes = Array.from({ length: boxesPerCell }, (_, index) => {
    const root = (index + 1) / (boxesPerCell + 1);
    return [0.5, 0.5, root, root, 0];
  });
  return [
    ...(fast ? sharedDense(config.lastChannels, side) : []),
    ...sharedDense(Math.ceil(hidden / side ** 2), side),
    dropout(config.dropout),
    ...sharedDense(outputs, side, [...boxes.flat(), ...Array<number>(classCount).fill(1 / classCount)]),
  ];
}

/** YOLO (Redmon et al., 2016): dense layers see the whole image, and give a few boxes and one class for each cell. */
export const yoloV1: Architecture<YoloV1Options> = (task, options) => {
  const config = parseOptions(schemaFor(task, isDarknetBackbone(options)), options, 'yolov1');
  const backbone = createBackbone(config);
  const layers = [
    route([mapOfStride(backbone, 32)]),
    ...convolutions(config),
    ...denseLayers(config, Math.ceil(task.size / config.cell), task.classCount),
    output(),
  ];
  const weights = { box: config.boxWeight, object: 1, background: config.backgroundWeight, class: 1 };
  return new Yolo({
    config,
    backbone,
    neck: createNeck(backbone, layers, config, task.size),
    head: new YoloV1Head({ boxesPerCell: config.boxesPerCell, rescore: true, weights }),
    stride: config.cell,
    fixedSize: true,
  });
};
