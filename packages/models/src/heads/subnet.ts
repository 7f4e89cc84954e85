import { Conv2d, Module, type Tensor } from '@det/core';

export interface SubnetOptions {
  channels: number;
  /** How many hidden convolutions there are. */
  depth: number;
  anchorsPerCell: number;
  /** How many values it predicts for an anchor. */
  values: number;
  /** What it predicts before training. */
  bias?: number;
}

/** A stack of 3×3 convolutions that predicts at every anchor, shared by the levels of a pyramid. */
export class Subnet extends Module {
  readonly hidden: Conv2d[];
  readonly output: Conv2d;
  readonly #values: number;

  constructor({ channels, depth, anchorsPerCell, values, bias }: SubnetOptions) {
    super();
    // 0.01 at the paper's 256 channels, and the same gain at other widths.
    const deviation = 0.16 / Math.sqrt(channels);
    this.hidden = Array.from({ length: depth }, () => new Conv2d(channels, channels, 3, { deviation }));
    this.output = new Conv2d(channels, anchorsPerCell * values, 3, { deviation, bias });
    this.#values = values;
  }

  /** [N, H, W, channels] → [N, H·W·anchorsPerCell, values] */
  forward(map: Tensor): Tensor {
    const hidden = this.hidden.reduce((x, layer) => layer.forward(x).relu(), map);
    return this.output.forward(hidden).reshape([map.shape[0], -1, this.#values]);
  }
}
