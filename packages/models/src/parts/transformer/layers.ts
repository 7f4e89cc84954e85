// The layers of a transformer with its norms after the residual sums. Tokens are maps [N, H, W, C], or lists
// [N, count, 1, C], so that each dense layer is a pointwise convolution with its bias, ReLU and residual fused.
import {
  type Activation,
  type AttentionOptions,
  attention,
  Conv2d,
  type Conv2dOptions,
  LayerNorm,
  Module,
  type Tensor,
} from '@det/core';
import { applyLayers } from '../chain.ts';

/** Applies dropout, with a new draw each time. */
export type Drop = (x: Tensor) => Tensor;
export const keepAll: Drop = (x) => x;

export type Groups = Omit<AttentionOptions, 'heads'>;

export interface LayerSizes {
  channels: number;
  heads: number;
  /** The width of the feed-forward layer. */
  hidden: number;
}

/** A dense layer on each token, with Glorot's first weights. */
export const dense = (inputs: number, outputs: number, options?: Conv2dOptions): Conv2d =>
  new Conv2d(inputs, outputs, 1, { deviation: Math.sqrt(2 / (inputs + outputs)), ...options });

/** Dense layers with ReLU between them. `widths` starts with the input's, and `last` is for the last layer. */
export class Perceptron extends Module {
  readonly layers: Conv2d[];

  constructor(widths: readonly number[], last?: Conv2dOptions) {
    super();
    this.layers = widths
      .slice(1)
      .map((outputs, at, { length }) =>
        dense(widths[at], outputs, at + 1 < length ? { activation: 'relu' } : last),
      );
  }

  forward(x: Tensor): Tensor {
    return applyLayers(this.layers, x);
  }
}

/** What attention looks at. */
export interface Memory {
  values: Tensor;
  /** The values with their positions added. */
  keys: Tensor;
  groups?: Groups;
}

/** Multi-head attention, with its residual sum and norm. */
export class AttentionBlock extends Module {
  readonly query: Conv2d;
  readonly key: Conv2d;
  readonly value: Conv2d;
  readonly output: Conv2d;
  readonly norm: LayerNorm;
  readonly #heads: number;

  constructor({ channels, heads }: LayerSizes) {
    super();
    [this.query, this.key, this.value, this.output] = [0, 1, 2, 3].map(() => dense(channels, channels));
    this.norm = new LayerNorm(channels);
    this.#heads = heads;
  }

  /** The tokens `x`, at their `positions`, look at `memory`. */
  forward(x: Tensor, positions: Tensor, { keys, values, groups }: Memory, drop: Drop = keepAll): Tensor {
    const found = attention(
      this.query.forward(x.add(positions)),
      this.key.forward(keys),
      this.value.forward(values),
      { ...groups, heads: this.#heads },
    );
    return this.norm.forward(drop(this.output.forward(found)).add(x));
  }

  /** The tokens look at each other. */
  amongThemselves(x: Tensor, positions: Tensor, groups?: Groups, drop?: Drop): Tensor {
    return this.forward(x, positions, { keys: x.add(positions), values: x, groups }, drop);
  }
}

/** Two dense layers, with their residual sum and norm. */
export class FeedForward extends Module {
  readonly hidden: Conv2d;
  readonly output: Conv2d;
  readonly norm: LayerNorm;

  constructor({ channels, hidden }: LayerSizes, activation: Activation = 'relu') {
    super();
    this.hidden = dense(channels, hidden, { activation });
    this.output = dense(hidden, channels);
    this.norm = new LayerNorm(channels);
  }

  forward(x: Tensor, drop: Drop = keepAll): Tensor {
    return this.norm.forward(drop(this.output.forward(this.hidden.forward(x))).add(x));
  }
}

export class EncoderLayer extends Module {
  readonly selfAttention: AttentionBlock;
  readonly feedForward: FeedForward;

  constructor(sizes: LayerSizes, activation?: Activation) {
    super();
    this.selfAttention = new AttentionBlock(sizes);
    this.feedForward = new FeedForward(sizes, activation);
  }

  forward(x: Tensor, positions: Tensor, groups?: Groups, drop?: Drop): Tensor {
    return this.feedForward.forward(this.selfAttention.amongThemselves(x, positions, groups, drop), drop);
  }
}
