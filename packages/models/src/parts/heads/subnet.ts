import { Conv2d, GroupNorm, Module, maxPool2d, type Tensor } from '@det/core';
import { z } from 'zod';

/** The width of a pyramid and its subnets, and their number of hidden layers, for an architecture's schema. */
export const subnetOptions = {
  /** The width of the pyramid and the subnets. */
  channels: z.int().min(1).max(4096).default(256),
  /** How many hidden convolutions a subnet has. */
  depth: z.int().min(0).max(16).default(4),
};

export interface SubnetOptions {
  /** The width of the maps that it reads, and of its hidden convolutions. */
  channels: number;
  /** How many hidden convolutions there are. */
  depth: number;
  /** If given, group norm with this many groups follows each hidden convolution. */
  groups?: number;
  /** Whether a hidden convolution has a bias before that norm. By default it does. */
  biasBeforeNorm?: boolean;
  /** How many anchors each location has. */
  anchorsPerCell: number;
  /** How many values it predicts for an anchor. */
  values: number;
  /** What it predicts before training. */
  bias?: number;
}

/** A stack of 3×3 convolutions that predicts at every anchor, shared by the levels of a pyramid. */
export class Subnet extends Module {
  readonly hidden: Conv2d[];
  readonly norms: GroupNorm[];
  readonly output: Conv2d;
  readonly #values: number;

  constructor(options: SubnetOptions) {
    super();
    const { channels, depth, groups, biasBeforeNorm = true, anchorsPerCell, values, bias } = options;
    // 0.01 at the paper's 256 channels, and the same gain at other widths.
    const deviation = 0.16 / Math.sqrt(channels);
    const norms = groups ? Array.from({ length: depth }, () => new GroupNorm(channels, { groups })) : [];
    this.hidden = Array.from(
      { length: depth },
      (_, index) =>
        new Conv2d(channels, channels, 3, { deviation, norm: biasBeforeNorm ? undefined : norms[index] }),
    );
    this.norms = biasBeforeNorm ? norms : [];
    this.output = new Conv2d(channels, anchorsPerCell * values, 3, { deviation, bias });
    this.#values = values;
  }

  /** [N, H, W, channels] → [N, H·W·anchorsPerCell, values] */
  forward(map: Tensor): Tensor {
    return this.predict(this.hiddenMap(map));
  }

  /**
   * As `forward`, but right only for the anchors where `wanted` [N, H·W·anchorsPerCell] is positive. Each layer skips
   * the cells that those do not depend on, unless there is a group norm, which depends on all of them.
   */
  forwardAt(map: Tensor, wanted: Tensor): Tensor {
    if (this.norms.length > 0 || this.hidden[0]?.norm) return this.forward(map);
    const [batch, rows, columns] = map.shape;
    const layers = [...this.hidden, this.output];
    const reach = [wanted.reshape([batch, rows, columns, -1]).sum(3, { keep: true })];
    while (reach.length < layers.length) reach.unshift(maxPool2d(reach[0], 3, { stride: 1, padding: 1 }));
    return layers
      .reduce(
        (x, layer, index) =>
          layer.forward(index > 0 ? x.relu() : x, reach[index].reshape([batch, rows, columns])),
        map,
      )
      .reshape([batch, -1, this.#values]);
  }

  /** The first part of `forward`, which keeps the map's shape. */
  hiddenMap(map: Tensor): Tensor {
    return this.hidden.reduce((x, layer, index) => {
      const y = layer.forward(x);
      return (this.norms[index]?.forward(y) ?? y).relu();
    }, map);
  }

  /** The rest of `forward`. */
  predict(hidden: Tensor): Tensor {
    return this.output.forward(hidden).reshape([hidden.shape[0], -1, this.#values]);
  }
}
