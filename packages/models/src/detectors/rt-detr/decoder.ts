// RT-DETR's decoder: each query carries a box, samples the pyramid around it, and refines it in every layer.
import { type Conv2d, deformableSum, LayerNorm, Module, softmax, type Tensor } from '@det/core';
import { priorBias } from '../../parts/focal.ts';
import {
  AttentionBlock,
  dense,
  FeedForward,
  type LayerSizes,
  Perceptron,
} from '../../parts/transformer/layers.ts';
import { type Guesses, guessesOf } from '../../parts/transformer/sets.ts';

export interface Pyramid {
  /** [N, cells, 1, C]: each level's cells, row by row. */
  cells: Tensor;
  /** Each level's rows and columns. */
  levels: [number, number][];
}

export interface Queries {
  /** [N, Q, 1, C] */
  tokens: Tensor;
  /** [N, Q, 1, 4], as in `Guesses`. */
  boxes: Tensor;
  /** i32 [N, Q]: a query sees group 0 and its own. By default, all are in group 0. */
  groups?: Tensor;
}

export interface DecoderOptions extends LayerSizes {
  decoderLayers: number;
  levels: number;
  /** How many points each head samples on each level. */
  points: number;
}

/** The inverse of the sigmoid, kept finite. */
export function logitOf(shares: Tensor): Tensor {
  const [least, clamped] = [1e-5, shares.clamp(0, 1)];
  return clamped.maximum(least).div(clamped.neg().add(1).maximum(least)).log();
}

/** Classifies each token, and corrects its box. */
export class GuessHead extends Module {
  readonly classifier: Conv2d;
  readonly box: Perceptron;

  constructor(channels: number, classCount: number) {
    super();
    this.classifier = dense(channels, classCount, {
      bias: priorBias(0.01),
      deviation: Math.sqrt(1 / 3 / channels),
    });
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

/** Each head starts out looking its own way, with its points ever further from the box's centre. */
function firstOffsets({ heads, levels, points }: DecoderOptions): number[] {
  return Array.from({ length: heads * levels * points }).flatMap((_, at) => {
    const angle = (2 * Math.PI * Math.floor(at / (levels * points))) / heads;
    const way = [Math.cos(angle), Math.sin(angle)];
    return way.map((part) => (part / Math.max(...way.map(Math.abs))) * ((at % points) + 1));
  });
}

/** Multi-scale deformable attention, with its residual sum and norm. */
class DeformableBlock extends Module {
  readonly offsets: Conv2d;
  readonly weights: Conv2d;
  readonly values: Conv2d;
  readonly projection: Conv2d;
  readonly norm: LayerNorm;
  readonly #options: DecoderOptions;

  constructor(options: DecoderOptions) {
    super();
    const { channels, heads, levels, points } = options;
    this.offsets = dense(channels, 2 * heads * levels * points, {
      deviation: 0,
      bias: firstOffsets(options),
    });
    this.weights = dense(channels, heads * levels * points, { deviation: 0 });
    this.values = dense(channels, channels);
    this.projection = dense(channels, channels);
    this.norm = new LayerNorm(channels);
    this.#options = options;
  }

  forward(x: Tensor, positions: Tensor, boxes: Tensor, { cells, levels }: Pyramid): Tensor {
    const { heads, points } = this.#options;
    const [[batch, queries], placed] = [x.shape, x.add(positions)];
    const samples = [batch, queries, heads, levels.length, points];
    // An offset of `points` reaches the box's edge.
    const steps = boxes.slice(3, 2, 4).mul(0.5 / points);
    const places = this.offsets
      .forward(placed)
      .reshape([batch, queries, -1, 2])
      .mul(steps)
      .add(boxes.slice(3, 0, 2));
    const weights = softmax(this.weights.forward(placed).reshape([batch, queries, heads, -1]));
    const values = this.values.forward(cells).reshape([batch, cells.shape[1], heads, -1]);
    const found = deformableSum(values, levels, places.reshape([...samples, 2]), weights.reshape(samples));
    return this.norm.forward(this.projection.forward(found.reshape(x.shape)).add(x));
  }
}

class DecoderLayer extends Module {
  readonly selfAttention: AttentionBlock;
  readonly crossAttention: DeformableBlock;
  readonly feedForward: FeedForward;

  constructor(options: DecoderOptions) {
    super();
    this.selfAttention = new AttentionBlock(options);
    this.crossAttention = new DeformableBlock(options);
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
    this.layers = Array.from({ length: decoderLayers }, () => new DecoderLayer(options));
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
