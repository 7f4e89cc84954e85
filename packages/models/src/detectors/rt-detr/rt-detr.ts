import {
  type Conv2d,
  concat,
  full,
  gather,
  isTraining,
  Module,
  parseOptions,
  roundUp,
  type Tensor,
  tensor,
} from '@det/core';
import { z } from 'zod';
import type { Backbone } from '../../network/backbone.ts';
import { coarsestStride } from '../../network/backbone.ts';
import type {
  Architecture,
  ImageBatch,
  Predictions,
  PredictOptions,
  Targets,
  Task,
} from '../../network/network.ts';
import { enoughQueries, type QueryNetwork } from '../../network/queries.ts';
import { createBackbone } from '../../parts/backbones/backbones.ts';
import { bestScores, joinRows } from '../../parts/postprocess.ts';
import { checkHeads, rateShare, setOptions } from '../../parts/transformer/options.ts';
import { type Guesses, toPredictions, truthOf } from '../../parts/transformer/sets.ts';
import { Decoder, type Pyramid } from './decoder.ts';
import { Denoising } from './denoising.ts';
import { HybridEncoder, normed } from './hybrid-encoder.ts';
import { denoisingLoss, matchedLosses } from './losses.ts';
import { QuerySelection } from './query-selection.ts';

const finestStride = 8;

/** The published sizes for these backbones. Any other takes ResNet-18's. */
const sizesByBackbone: Record<string, object | undefined> = {
  resnet34: { decoderLayers: 4 },
  resnet50: { decoderLayers: 6, fusionChannels: 256 },
  resnet101: { decoderLayers: 6, fusionChannels: 384, encoderChannels: 384, encoderHidden: 2048 },
};

const width = (usual: number) => z.int().min(1).default(usual);

const schemaFor = (task: Task) =>
  z.object({
    ...setOptions(task),
    /** Makes the backbone a ResNet-D, as in the published weights. */
    resnetD: z.boolean().default(false),
    encoderChannels: width(256),
    /** The width of the encoder's feed-forward layer. */
    encoderHidden: width(1024),
    /** The width of the RepVGG blocks that fuse the levels. */
    fusionChannels: width(128),
    /** The width of the decoder's feed-forward layers. Its own is `channels`. */
    hidden: width(1024),
    decoderLayers: width(3),
    /** The most detections in one image. */
    queries: width(enoughQueries(300, task.samples)),
    /** How many points each head of the decoder samples on each level. */
    points: width(4),
    /** The number of positive denoising queries in training, and of negative ones. 0 trains without. */
    denoising: z.int().min(0).default(100),
  });

export type RtDetrOptions = z.input<ReturnType<typeof schemaFor>>;

class RtDetr extends Module implements QueryNetwork {
  readonly hasFreeQueries = true;
  readonly nms = 1;
  readonly rateShare = rateShare;
  readonly preprocessing = { fit: 'stretch' } as const;
  readonly backbone: Backbone;
  readonly encoder: HybridEncoder;
  readonly projections: Conv2d[];
  readonly selection: QuerySelection;
  readonly decoder: Decoder;
  readonly denoising: Denoising | undefined;

  constructor(
    classCount: number,
    readonly config: z.output<ReturnType<typeof schemaFor>>,
  ) {
    super();
    for (const option of ['channels', 'encoderChannels'] as const)
      checkHeads('rt-detr-v2', option, config[option], config.heads);
    this.backbone = createBackbone(config).learnAt(config.backboneRate);
    const features = this.backbone.features.filter(({ stride }) => stride >= finestStride);
    this.encoder = new HybridEncoder(features, config);
    this.projections = features.map(() => normed(config.encoderChannels, config.channels, 1));
    this.selection = new QuerySelection(config.channels, classCount);
    this.decoder = new Decoder(classCount, { ...config, levels: features.length });
    this.denoising = config.denoising > 0 ? new Denoising(classCount, config) : undefined;
  }

  get stride(): number {
    return coarsestStride(this.backbone);
  }

  /** Each query is a cell of the pyramid. */
  queriesAt(size: number): number {
    const side = roundUp(size, this.stride) / finestStride;
    const cells = this.projections.reduce((sum, _, level) => sum + (side / 2 ** level) ** 2, 0);
    return Math.min(this.config.queries, cells);
  }

  loss(images: ImageBatch, targets: Targets): Record<string, Tensor> {
    // Anchors and sampling points are shares of the canvas, which a training image may not quite fill.
    const sizes = tensor([images.pixels.shape[2], images.pixels.shape[1]], [1, 2]);
    const [pyramid, truth] = [this.#encode(images), truthOf({ ...images, sizes }, targets)];
    const { guesses: first, queries } = this.selection.forward(pyramid, this.config.queries);
    const noisy = isTraining() ? this.denoising?.forward(truth, targets.seeds) : undefined;
    if (!noisy) return matchedLosses([first, ...this.decoder.forward(queries, pyramid)], truth);

    const [batch, count] = queries.tokens.shape;
    const own = { ...queries, groups: full([batch, count], 0, 'i32') };
    const all = joinRows([own, noisy.queries], ['tokens', 'boxes', 'groups']);
    const layers = this.decoder.forward(all, pyramid);
    const between = (start: number, end: number): Guesses[] =>
      layers.map((layer) => ({
        logits: layer.logits.slice(1, start, end),
        boxes: layer.boxes.slice(1, start, end),
      }));
    return {
      ...matchedLosses([first, ...between(0, count)], truth),
      denoising: denoisingLoss(between(count, all.tokens.shape[1]), noisy.matches, truth),
    };
  }

  predict(images: ImageBatch, options: PredictOptions): Predictions {
    const pyramid = this.#encode(images);
    const { queries } = this.selection.forward(pyramid, this.config.queries);
    const { logits, boxes } = this.decoder.forward(queries, pyramid).at(-1) as Guesses;
    const { scores, rows, classes } = bestScores(logits.sigmoid(), logits.shape[1], options.threshold);
    return toPredictions({ boxes: gather(boxes, rows), scores, classes }, images, options);
  }

  #encode({ pixels }: ImageBatch): Pyramid {
    const maps = this.encoder
      .forward(this.backbone.forward(pixels))
      .map((map, level) => this.projections[level].forward(map));
    const lists = maps.map((map) => map.reshape([map.shape[0], -1, 1, this.config.channels]));
    return { cells: concat(lists, 1), levels: maps.map(({ shape }) => [shape[1], shape[2]]) };
  }
}

/**
 * RT-DETRv2 (Lv et al., 2024): a hybrid encoder makes a pyramid, its best cells become the queries, and a short decoder
 * refines their boxes by deformable attention. It needs no NMS.
 */
export const rtDetrV2: Architecture<RtDetrOptions> = (task, options) => {
  const given = { ...sizesByBackbone[options.backbone ?? ''], ...options };
  return new RtDetr(task.classCount, parseOptions(schemaFor(task), given, 'rt-detr-v2'));
};
