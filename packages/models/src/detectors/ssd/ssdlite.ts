import { Conv2d, DetError, Module, parseOptions, type Tensor } from '@det/core';
import { z } from 'zod';
import type { Architecture, Task } from '../../network/network.ts';
import { backboneOptions, backboneTraits, createBackbone } from '../../parts/backbones/backbones.ts';
import { normedLayers } from '../../parts/backbones/layers.ts';
import { DefaultBoxes, resolveScales, scalesSchema } from './default-boxes.ts';
import { Extras } from './extras.ts';
import { MultiBox, multiBoxOptions, type Predictor, type PredictorShape } from './multibox.ts';

const levels = 6;
const extraChannels = [512, 256, 256, 128];

/** The published boxes, none smaller than a fifth of the image, and a finer level with boxes for small objects. */
const scalesByStride = { 16: [0.2, 0.35, 0.5, 0.65, 0.8, 0.95, 1], 8: 'coco' as const };

const schemaFor = (task: Task) =>
  z.object({
    ...backboneOptions(task),
    ...multiBoxOptions(300),
    /** The stride of the first level. By default 16 on a MobileNet, as published, and 8 on other backbones. */
    finestStride: z.literal([8, 16]).optional(),
    /**
     * The default boxes' sides: 'coco', 'voc', or each level's as a share of the image's, and one more that bounds
     * the last. By default, those that suit `finestStride`.
     */
    scales: scalesSchema.optional(),
    /** Halves MobileNet v3's channels at stride 32, as in torchvision's COCO weights. */
    reducedTail: z.boolean().default(false),
  });

export type SsdLiteOptions = z.input<ReturnType<typeof schemaFor>>;

/** Before a norm, the weights' size decides only how fast they turn. He's would leave a depthwise filter almost still. */
const deviation = 0.03;

const layer = normedLayers({ epsilon: 1e-3 }, { deviation, activation: 'relu6' });

const depthwise = (channels: number, stride = 1): Conv2d =>
  layer(channels, channels, 3, { stride, groups: channels });

const extraBlock =
  (outputs: number) =>
  (inputs: number): Conv2d[] => [
    layer(inputs, outputs / 2, 1),
    depthwise(outputs / 2, 2),
    layer(outputs / 2, outputs, 1),
  ];

class SeparablePredictor extends Module implements Predictor {
  readonly depthwise: Conv2d;
  readonly output: Conv2d;
  readonly #values: number;

  constructor({ channels, anchorsPerCell, values }: PredictorShape) {
    super();
    this.depthwise = depthwise(channels);
    this.output = new Conv2d(channels, anchorsPerCell * values, 1, { deviation: 0.01 });
    this.#values = values;
  }

  forward(map: Tensor): Tensor {
    return this.output.forward(this.depthwise.forward(map)).reshape([map.shape[0], -1, this.#values]);
  }
}

/** SSDLite (Sandler et al., 2018): SSD with depthwise-separable convolutions in its extras and predictors. */
export const ssdLite: Architecture<SsdLiteOptions> = (task, options) => {
  const given = parseOptions(schemaFor(task), options, 'ssdlite');
  const { publishedWith, withTail } = backboneTraits(given);
  const { finestStride = publishedWith === 'ssdlite' ? 16 : 8 } = given;
  const config = { ...given, finestStride, scales: given.scales ?? scalesByStride[finestStride] };
  if (config.reducedTail && !withTail) {
    throw new DetError(
      'bad-option',
      `Only mobilenet-v3 has a reduced tail. Leave out \`reducedTail\` for ${config.backbone}.`,
      { option: 'reducedTail' },
    );
  }
  const backbone = config.reducedTail && withTail ? withTail(config) : createBackbone(config);
  const maps = backbone.features.filter(({ stride }) => stride >= finestStride);
  return new MultiBox(task.classCount, config, {
    backbone,
    neck: new Extras(maps, extraChannels.slice(0, levels - maps.length).map(extraBlock)),
    defaultBoxes: new DefaultBoxes({
      size: task.size,
      scales: resolveScales(config.scales, levels),
      ratios: Array.from({ length: levels }, () => [2, 3]),
    }),
    createPredictor: (shape) => new SeparablePredictor(shape),
  });
};
