import { Conv2d, Module, parseOptions, type Tensor } from '@det/core';
import { z } from 'zod';
import type { Backbone } from '../../network/backbone.ts';
import { coarsestStride } from '../../network/backbone.ts';
import type {
  Architecture,
  ImageBatch,
  Network,
  Predictions,
  PredictOptions,
  Targets,
  Task,
} from '../../network/network.ts';
import { backboneOptions, createBackbone } from '../../parts/backbones/backbones.ts';
import { applyLayers } from '../../parts/chain.ts';
import { priorBias } from '../../parts/focal.ts';
import { Upsampler } from '../../parts/necks/upsampler.ts';
import { cellSide, decodePeaks, type PointMaps, pointLosses } from './points.ts';

const schemaFor = (task: Task) =>
  z.object({
    ...backboneOptions(task),
    /** The width of the upsampled map and of the heads. */
    channels: z.int().min(1).max(1024).default(64),
    /** Adds the backbone's finer maps on the way up. The paper's ResNets go without. */
    skips: z.boolean().default(true),
  });

export type CenterNetOptions = z.input<ReturnType<typeof schemaFor>>;

/** A box's side before training, and the largest that the head can give, in cells. */
const firstSize = 8;
const largestSize = 4096;

class CenterNet extends Module implements Network {
  readonly backbone: Backbone;
  readonly neck: Upsampler;
  readonly heatHead: Conv2d[];
  readonly sizeHead: Conv2d[];
  readonly offsetHead: Conv2d[];

  constructor(
    classCount: number,
    readonly config: z.output<ReturnType<typeof schemaFor>>,
  ) {
    super();
    const { channels, skips } = config;
    this.backbone = createBackbone(config);
    this.neck = new Upsampler(this.backbone.features, { channels, stride: cellSide, skips });
    const head = (outputs: number, bias: number): Conv2d[] => [
      new Conv2d(channels, channels, 3, { activation: 'relu' }),
      new Conv2d(channels, outputs, 1, { deviation: 0.4 / Math.sqrt(channels), bias }),
    ];
    this.heatHead = head(classCount, priorBias(0.01));
    this.sizeHead = head(2, Math.log(firstSize));
    this.offsetHead = head(2, 0.5);
  }

  get stride(): number {
    return coarsestStride(this.backbone);
  }

  loss(images: ImageBatch, targets: Targets): Record<string, Tensor> {
    return pointLosses(this.#forward(images), targets);
  }

  predict(images: ImageBatch, options: PredictOptions): Predictions {
    return decodePeaks(this.#forward(images), images.sizes, options);
  }

  #forward({ pixels }: ImageBatch): PointMaps {
    const map = this.neck.forward(this.backbone.forward(pixels));
    // A head that gives the logarithm reaches both small and large sizes in few steps.
    const sizes = applyLayers(this.sizeHead, map).minimum(Math.log(largestSize)).exp();
    return { heat: applyLayers(this.heatHead, map), sizes, offsets: applyLayers(this.offsetHead, map) };
  }
}

/**
 * CenterNet (Zhou et al., 2019): an object is a peak of its class's heat map, with a size and an offset read at that
 * point. Peaks take the place of NMS, so the `nms` option changes nothing.
 */
export const centerNet: Architecture<CenterNetOptions> = (task, options) =>
  new CenterNet(task.classCount, parseOptions(schemaFor(task), options, 'centernet'));
