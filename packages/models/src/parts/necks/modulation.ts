import { Conv2d, concat, Module, resize, type Tensor } from '@det/core';
import type { FeatureShape } from '../../network/backbone.ts';

export interface ModulationOptions {
  /** Of the top-down and the lateral modules. */
  channels: number;
  /** Of the map that it gives. */
  finestStride: number;
}

/**
 * Top-down modulation (Shrivastava et al., 2016). Each step filters the coarser map and enlarges it, and joins it to
 * the filtered finer one. Unlike a pyramid it concatenates, has ReLUs throughout and gives only its finest map, with
 * the channels of the map that it started from, so that it stands in for that one.
 */
export class TopDownModulation extends Module {
  /** For each step, coarsest first. */
  readonly topDown: Conv2d[];
  readonly laterals: Conv2d[];
  readonly output: Conv2d;

  /** `backbone` ends with the map to start from. */
  constructor(backbone: readonly FeatureShape[], { channels, finestStride }: ModulationOptions) {
    super();
    const [top, ...finer] = backbone.filter(({ stride }) => stride >= finestStride).reverse();
    const layer = (inputs: number): Conv2d => new Conv2d(inputs, channels, 3, { activation: 'relu' });
    this.topDown = finer.map((_, step) => layer(step === 0 ? top.channels : 2 * channels));
    this.laterals = finer.map((map) => layer(map.channels));
    this.output = new Conv2d(2 * channels, top.channels, 1, { activation: 'relu' });
  }

  /** The backbone's maps, up to the one to start from → [N, H / finestStride, W / finestStride, C] */
  forward(backbone: readonly Tensor[]): Tensor {
    const [top, ...finer] = backbone.toReversed();
    const joined = this.laterals.reduce((coarser, lateral, step) => {
      const [, rows, columns] = finer[step].shape;
      return concat(
        [resize(this.topDown[step].forward(coarser), [rows, columns]), lateral.forward(finer[step])],
        3,
      );
    }, top);
    return this.output.forward(joined);
  }
}
