// RT-DETR's decoder: each query carries a box, samples the pyramid around it, and refines it in every layer.
import { type Conv2d, LayerNorm, Module, type Tensor } from '@det/core';
import { priorBias } from '../../parts/focal.ts';
import {
  AttentionBlock,
  dense,
  FeedForward,
  type LayerSizes,
  Perceptron,
} from '../../parts/transformer/layers.ts';
import { type Guesses, guessesOf } from '../../parts/transformer/sets.ts';
import { DeformableSampling, type Pyramid, type SamplingOptions } from './sampling.ts';

export interface Queries {
  /** [N, Q, 1, C] */
  tokens: Tensor;
  /** [N, Q, 1, 4], as in `Guesses`. */
  boxes: Tensor;
  /** i32 [N, Q]: a query sees group 0 and its own. By default, all are in group 0. */
  groups?: Tensor;
}

export interface DecoderOptions extends LayerSizes, SamplingOptions {
  decoderLayers: number;
}

/** The inverse of the sigmoid, kept finite. */
export function logitOf(shares: Tensor): Tensor {
  const [least, clamped] = [1e-5, shares.clamp(0, 1)];
  return clamped.maximum(least).div(clamped.neg().add(1).maximum(least)).log();
}

export const classifierOf = (channels: number, classCount: number): Conv2d =>
  dense(channels, classCount, { bias: priorBias(0.01), deviation: Math.sqrt(1 / 3 / channels) });

/** Classifies each token, and corrects its box. */
export class GuessHead extends Module {
  readonly classifier: Conv2d;
  readonly box: Perceptron;

  constructor(channels: number, classCount: number) {
    super();
    this.classifier = classifierOf(channels, classCount);
    this.box = new Perceptron([channels, channels, channels, 4], { deviation: 0 });
  }

  /** `reference` holds the logits of the boxes so far. Both results are lists of tokens. */
  forward(tokens: Tensor, reference: Tensor): { logits: Tensor; boxes: Tensor } {
    return {
      logits: this.classifier.forward(tokens),
      boxes: this.box.forward(tokens).add(reference).sigmoid(),
    };
  }
}

/** How a query reads the pyramid around its box. */
type CrossAttention = Module & Pick<DeformableBlock, 'forward'>;

/** Deformable attention, with its projections, residual sum and norm. */
class DeformableBlock extends DeformableSampling {
  readonly values: Conv2d;
  readonly projection: Conv2d;
  readonly norm: LayerNorm;

  constructor(options: SamplingOptions) {
    super(options);
    const { channels } = options;
    this.values = dense(channels, channels);
    this.projection = dense(channels, channels);
    this.norm = new LayerNorm(channels);
  }

  forward(x: Tensor, positions: Tensor, boxes: Tensor, { cells, levels }: Pyramid): Tensor {
    const found = this.sample(x.add(positions), boxes, { cells: this.values.forward(cells), levels });
    return this.norm.forward(this.projection.forward(found).add(x));
  }
}

export class DecoderLayer extends Module {
  readonly selfAttention: AttentionBlock;
  readonly crossAttention: CrossAttention;
  readonly feedForward: FeedForward;

  constructor(options: LayerSizes, crossAttention: CrossAttention) {
    super();
    this.selfAttention = new AttentionBlock(options);
    this.crossAttention = crossAttention;
    this.feedForward = new FeedForward(options);
  }

  forward({ tokens, boxes, groups }: Queries, positions: Tensor, pyramid: Pyramid): Tensor {
    const agreed = this.selfAttention.amongThemselves(tokens, positions, {
      queryGroups: groups,
      keyGroups: groups,
    });
    return this.feedForward.forward(this.crossAttention.forward(agreed, positions, boxes, pyramid));
  }
}

export class Decoder extends Module {
  /** Turns a box into its query's position. */
  readonly positions: Perceptron;
  readonly layers: DecoderLayer[];
  readonly heads: GuessHead[];

  constructor(classCount: number, options: DecoderOptions) {
    super();
    const { channels, decoderLayers } = options;
    this.positions = new Perceptron([4, 2 * channels, channels]);
    this.layers = Array.from(
      { length: decoderLayers },
      () => new DecoderLayer(options, new DeformableBlock(options)),
    );
    this.heads = this.layers.map(() => new GuessHead(channels, classCount));
  }

  /** The guesses after each layer. */
  forward(first: Queries, pyramid: Pyramid): Guesses[] {
    let queries = first;
    return this.layers.map((layer, index) => {
      const tokens = layer.forward(queries, this.positions.forward(queries.boxes), pyramid);
      const { logits, boxes } = this.heads[index].forward(tokens, logitOf(queries.boxes));
      queries = { ...queries, tokens, boxes: boxes.detach() };
      return guessesOf(logits, boxes);
    });
  }
}
