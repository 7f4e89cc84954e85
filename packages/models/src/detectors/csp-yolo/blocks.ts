// A pointwise layer whose output the papers split is here one layer for each part, so that no map is copied apart.
import { attention, type Conv2d, concat, Module, maxPool2d, type Tensor } from '@det/core';
import { type CreateLayer, normedLayers } from '../../parts/backbones/layers.ts';
import { applyLayers, type Layer } from '../../parts/chain.ts';
import type { BlockPlan, CspPlan } from './plan.ts';

export const normEpsilon = 1e-3;

/** Makes convolutions with batch norm and SiLU. */
export const siluLayers = (frozenNorm = false): CreateLayer =>
  normedLayers({ frozenNorm, epsilon: normEpsilon }, { activation: 'silu' });

const linear = { activation: 'linear' } as const;

class Bottleneck extends Module {
  readonly layers: Conv2d[];
  readonly #residual: boolean;

  constructor(layer: CreateLayer, channels: number, { inner, residual }: CspPlan) {
    super();
    this.layers = [layer(channels, inner, 3), layer(inner, channels, 3)];
    this.#residual = residual;
  }

  forward(x: Tensor): Tensor {
    const y = applyLayers(this.layers, x);
    return this.#residual ? y.add(x) : y;
  }
}

/** CSPNet's block (Wang et al., 2020): one half goes through two bottlenecks, and the other around them. */
class NestedCsp extends Module {
  readonly entry: Conv2d;
  readonly bypass: Conv2d;
  readonly units: Bottleneck[];
  readonly exit: Conv2d;

  constructor(layer: CreateLayer, plan: CspPlan) {
    super();
    const { hidden, inner } = plan;
    this.entry = layer(hidden, inner, 1);
    this.bypass = layer(hidden, inner, 1);
    this.units = [0, 1].map(() => new Bottleneck(layer, inner, plan));
    this.exit = layer(2 * inner, hidden, 1);
  }

  forward(x: Tensor): Tensor {
    return this.exit.forward(
      concat([applyLayers([this.entry, ...this.units], x), this.bypass.forward(x)], 3),
    );
  }
}

/** A head has about 64 channels of values. */
export const headsFor = (channels: number): number => Math.max(Math.floor(channels / 64), 1);

/** Self-attention with keys half as deep as its values, and a feed-forward network, as in YOLOv10 (Wang et al., 2024). */
class AttentionUnit extends Module {
  readonly queries: Conv2d;
  readonly keys: Conv2d;
  readonly values: Conv2d;
  /** A depthwise convolution of the values stands in for an encoding of positions. */
  readonly positions: Conv2d;
  readonly projection: Conv2d;
  readonly feedForward: Conv2d[];

  constructor(layer: CreateLayer, channels: number) {
    super();
    this.queries = layer(channels, channels / 2, 1, linear);
    this.keys = layer(channels, channels / 2, 1, linear);
    this.values = layer(channels, channels, 1, linear);
    this.positions = layer(channels, channels, 3, { ...linear, groups: channels });
    this.projection = layer(channels, channels, 1, linear);
    this.feedForward = [layer(channels, 2 * channels, 1), layer(2 * channels, channels, 1, linear)];
  }

  forward(x: Tensor): Tensor {
    const [queries, keys, values] = [this.queries, this.keys, this.values].map((layer) => layer.forward(x));
    const attended = attention(queries, keys, values, { heads: headsFor(x.shape[3]) });
    const mixed = this.projection.forward(this.positions.forward(values).add(attended)).add(x);
    return applyLayers(this.feedForward, mixed).add(mixed);
  }
}

const units = {
  bottleneck: (layer, plan) => [new Bottleneck(layer, plan.hidden, plan)],
  nested: (layer, plan) => [new NestedCsp(layer, plan)],
  attention: (layer, plan) => [
    new Bottleneck(layer, plan.hidden, plan),
    new AttentionUnit(layer, plan.hidden),
  ],
} satisfies Record<CspPlan['unit'], (layer: CreateLayer, plan: CspPlan) => Layer[]>;

/** A CSP block that joins both halves with the output of every unit, as ELAN does. */
export class CspBlock extends Module {
  readonly halves: Conv2d[];
  readonly units: Layer[][];
  readonly exit: Conv2d;

  constructor(layer: CreateLayer, inputs: number, plan: CspPlan) {
    super();
    const { outputs, hidden, repeats, unit } = plan;
    this.halves = [0, 1].map(() => layer(inputs, hidden, 1));
    this.units = Array.from({ length: repeats }, () => units[unit](layer, plan));
    this.exit = layer((2 + repeats) * hidden, outputs, 1);
  }

  /** With a `coarse` map, the input is that map, enlarged, and then `x`. */
  forward(x: Tensor, coarse?: Tensor): Tensor {
    const parts = this.halves.map((half) => (coarse ? half.forwardJoined([coarse, x]) : half.forward(x)));
    for (const unit of this.units) parts.push(applyLayers(unit, parts[parts.length - 1]));
    return this.exit.forward(concat(parts, 3));
  }
}

/** Spatial pyramid pooling over windows of 5, 9 and 13 cells, as three poolings of 5 in a row. */
class PoolingBlock extends Module {
  readonly entry: Conv2d;
  readonly exit: Conv2d;
  readonly #residual: boolean;

  constructor(layer: CreateLayer, inputs: number, plan: BlockPlan & { kind: 'pooling' }) {
    super();
    this.entry = layer(inputs, inputs / 2, 1, plan.activated ? {} : linear);
    this.exit = layer(2 * inputs, plan.outputs, 1);
    this.#residual = plan.residual;
  }

  forward(x: Tensor): Tensor {
    const parts = [this.entry.forward(x)];
    for (const at of [0, 1, 2]) parts.push(maxPool2d(parts[at], 5, { stride: 1, padding: 2 }));
    const y = this.exit.forward(concat(parts, 3));
    return this.#residual ? y.add(x) : y;
  }
}

/** Partial self-attention: only the second half of the channels attends. */
class AttentionBlock extends Module {
  readonly halves: Conv2d[];
  readonly units: AttentionUnit[];
  readonly exit: Conv2d;

  constructor(layer: CreateLayer, inputs: number, { outputs, repeats }: BlockPlan & { kind: 'attention' }) {
    super();
    this.halves = [0, 1].map(() => layer(inputs, inputs / 2, 1));
    this.units = Array.from({ length: repeats }, () => new AttentionUnit(layer, inputs / 2));
    this.exit = layer(inputs, outputs, 1);
  }

  forward(x: Tensor): Tensor {
    const [kept, attending] = this.halves.map((half) => half.forward(x));
    return this.exit.forward(concat([kept, applyLayers(this.units, attending)], 3));
  }
}

export function createBlock(layer: CreateLayer, inputs: number, plan: BlockPlan): Layer & Module {
  switch (plan.kind) {
    case 'halving':
      return layer(inputs, plan.outputs, 3, { stride: 2 });
    case 'csp':
      return new CspBlock(layer, inputs, plan);
    case 'pooling':
      return new PoolingBlock(layer, inputs, plan);
    case 'attention':
      return new AttentionBlock(layer, inputs, plan);
  }
}
