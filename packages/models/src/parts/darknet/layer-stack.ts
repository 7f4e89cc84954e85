import { BatchNorm, Module, type Tensor, type Variable } from '@det/core';
import type { Freezing } from '../../network/backbone.ts';

export interface Layer {
  /** `maps` are the stack's inputs, then every earlier layer's output. `seeds` i32 [N] come only in training. */
  forward(maps: readonly Tensor[], seeds?: Tensor): Tensor;
  module?: Module;
  /** Its variables, in the order of Darknet's weight files. */
  stored?: Variable[];
  /** Whether a head reads its map. */
  isOutput?: boolean;
}

/** Makes a layer to follow `examples`, which are maps of the right shapes. */
export type LayerPlan = (examples: readonly Tensor[], createNorm: (channels: number) => BatchNorm) => Layer;

/** A network as Darknet describes one: a list of layers, each of which may read any earlier map. */
export class LayerStack extends Module {
  /** By each layer's place in the list. */
  readonly layers: (Module | undefined)[];
  readonly #layers: Layer[];
  readonly #examples: Tensor[];

  /** Building a graph computes nothing, so passing `inputs` through gives every layer's shape at no cost. */
  constructor(
    inputs: readonly Tensor[],
    plans: readonly LayerPlan[],
    { frozenNorm, epsilon }: Freezing = {},
  ) {
    super();
    this.#examples = [...inputs];
    this.#layers = plans.map((plan) => {
      const layer = plan(
        this.#examples,
        (channels) => new BatchNorm(channels, { frozen: frozenNorm, epsilon }),
      );
      this.#examples.push(layer.forward(this.#examples));
      return layer;
    });
    this.layers = this.#layers.map(({ module }) => module);
  }

  /** Each layer's output shape, for the inputs that the stack was built with. */
  get shapes(): (readonly number[])[] {
    return this.#examples.slice(-this.#layers.length).map(({ shape }) => shape);
  }

  /** For each layer that has variables, those, in the order of Darknet's weight files. */
  get stored(): Variable[][] {
    return this.#layers.flatMap(({ stored }) => (stored ? [stored] : []));
  }

  /** Every layer's output. */
  forward(inputs: readonly Tensor[], seeds?: Tensor): Tensor[] {
    const maps = [...inputs];
    for (const layer of this.#layers) maps.push(layer.forward(maps, seeds));
    return maps.slice(inputs.length);
  }

  /** The last layer's output, where the one at `index` gave `map`. No later layer may read an earlier map. */
  resume(index: number, map: Tensor): Tensor {
    const maps = [...this.#examples.slice(0, index - this.#layers.length), map];
    for (const layer of this.#layers.slice(index + 1)) maps.push(layer.forward(maps));
    return maps[maps.length - 1];
  }

  /** The maps that a head reads. */
  outputs(inputs: readonly Tensor[], seeds?: Tensor): Tensor[] {
    return this.forward(inputs, seeds).filter((_, index) => this.#layers[index].isOutput);
  }
}
