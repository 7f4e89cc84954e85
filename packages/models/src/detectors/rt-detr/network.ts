// What RT-DETRv2 and D-FINE share: a hybrid encoder makes a pyramid, its best cells become the queries, and a decoder
// refines them. In training, denoising queries go through the decoder beside them.
import {
  type Conv2d,
  concat,
  full,
  gather,
  isTraining,
  Module,
  roundUp,
  type Tensor,
  tensor,
} from '@det/core';
import { type Backbone, coarsestStride, type FeatureShape } from '../../network/backbone.ts';
import type { ImageBatch, Predictions, PredictOptions, Targets } from '../../network/network.ts';
import type { QueryNetwork } from '../../network/queries.ts';
import { createBackbone } from '../../parts/backbones/backbones.ts';
import { bestScores, joinRows } from '../../parts/postprocess.ts';
import { checkHeads, rateShare } from '../../parts/transformer/options.ts';
import { type Guesses, type Truth, toPredictions, truthOf } from '../../parts/transformer/sets.ts';
import type { Queries } from './decoder.ts';
import { Denoising, type DenoisingOptions } from './denoising.ts';
import { type EncoderBlocks, HybridEncoder, type HybridEncoderOptions, normed } from './hybrid-encoder.ts';
import { QuerySelection } from './query-selection.ts';
import type { Pyramid } from './sampling.ts';

type Config = Parameters<typeof createBackbone>[0] &
  HybridEncoderOptions &
  DenoisingOptions & { backboneRate: number; queries: number };

/** `Layer` is what it gives after each layer: guesses, and any other tensors [N, Q, …] that the losses need. */
type Refiner<Layer> = Module & { forward(first: Queries, pyramid: Pyramid): Layer[] };

/** The parts in which the families differ. */
export interface Design<Layer extends Guesses> {
  /** For messages. */
  name: string;
  /** Chooses the pyramid's levels, which must end with the backbone's coarsest. */
  levelsOf(features: readonly FeatureShape[]): FeatureShape[];
  blocks: EncoderBlocks;
  /** Whether a pointwise layer lies between each of the encoder's maps and the decoder. */
  projects: boolean;
  createDecoder(levels: number): Refiner<Layer>;
  /** `first` are the guesses of the selected cells. */
  matchedLosses(first: Guesses, layers: Layer[], truth: Truth): Record<string, Tensor>;
  denoisingLoss(layers: Layer[], matches: Tensor, truth: Truth): Tensor;
}

export class RealTimeDetr<Layer extends Guesses> extends Module implements QueryNetwork {
  readonly hasFreeQueries = true;
  readonly nms = 1;
  readonly rateShare = rateShare;
  readonly preprocessing = { fit: 'stretch' } as const;
  readonly backbone: Backbone;
  readonly encoder: HybridEncoder;
  readonly projections: Conv2d[];
  readonly selection: QuerySelection;
  readonly decoder: Refiner<Layer>;
  readonly denoising: Denoising | undefined;
  readonly #design: Design<Layer>;

  constructor(
    classCount: number,
    readonly config: Config,
    design: Design<Layer>,
  ) {
    super();
    for (const option of ['channels', 'encoderChannels'] as const)
      checkHeads(design.name, option, config[option], config.heads);
    this.backbone = createBackbone(config).learnAt(config.backboneRate);
    const features = design.levelsOf(this.backbone.features);
    this.encoder = new HybridEncoder(features, config, design.blocks);
    this.projections = design.projects
      ? features.map(() => normed(config.encoderChannels, config.channels, 1))
      : [];
    this.selection = new QuerySelection(config.channels, classCount);
    this.decoder = design.createDecoder(features.length);
    this.denoising = config.denoising > 0 ? new Denoising(classCount, config) : undefined;
    this.#design = design;
  }

  get stride(): number {
    return coarsestStride(this.backbone);
  }

  /** Each query is a cell of the pyramid. */
  queriesAt(size: number): number {
    const side = roundUp(size, this.stride);
    const levels = this.#design.levelsOf(this.backbone.features);
    return Math.min(
      this.config.queries,
      levels.reduce((cells, { stride }) => cells + (side / stride) ** 2, 0),
    );
  }

  loss(images: ImageBatch, targets: Targets): Record<string, Tensor> {
    const { matchedLosses, denoisingLoss } = this.#design;
    // Anchors and sampling points are shares of the canvas, which a training image may not quite fill.
    const sizes = tensor([images.pixels.shape[2], images.pixels.shape[1]], [1, 2]);
    const [pyramid, truth] = [this.#encode(images), truthOf({ ...images, sizes }, targets)];
    const { guesses: first, queries } = this.selection.forward(pyramid, this.config.queries);
    const noisy = isTraining() ? this.denoising?.forward(truth, targets.seeds) : undefined;
    if (!noisy) return matchedLosses(first, this.decoder.forward(queries, pyramid), truth);

    const [batch, count] = queries.tokens.shape;
    const own = { ...queries, groups: full([batch, count], 0, 'i32') };
    const all = joinRows([own, noisy.queries], ['tokens', 'boxes', 'groups']);
    const layers = this.decoder.forward(all, pyramid);
    const between = (start: number, end: number): Layer[] =>
      layers.map((layer) => {
        const fields = Object.entries(layer).map(([field, rows]) => [field, rows.slice(1, start, end)]);
        return Object.fromEntries(fields);
      });
    return {
      ...matchedLosses(first, between(0, count), truth),
      denoising: denoisingLoss(between(count, all.tokens.shape[1]), noisy.matches, truth),
    };
  }

  predict(images: ImageBatch, options: PredictOptions): Predictions {
    const pyramid = this.#encode(images);
    const { queries } = this.selection.forward(pyramid, this.config.queries);
    const { logits, boxes } = this.decoder.forward(queries, pyramid).at(-1) as Layer;
    const { scores, rows, classes } = bestScores(
      logits.sigmoid(),
      logits.shape[1],
      options.classThresholds ?? options.threshold,
    );
    return toPredictions({ boxes: gather(boxes, rows), scores, classes }, images, options);
  }

  #encode({ pixels }: ImageBatch): Pyramid {
    const maps = this.encoder
      .forward(this.backbone.forward(pixels))
      .map((map, level) => this.projections.at(level)?.forward(map) ?? map);
    const lists = maps.map((map) => map.reshape([map.shape[0], -1, 1, this.config.channels]));
    return { cells: concat(lists, 1), levels: maps.map(({ shape }) => [shape[1], shape[2]]) };
  }
}
