import { type Conv2d, Module, type Tensor } from '@det/core';
import type { FeatureShape } from '../../network/backbone.ts';
import { applyLayers } from '../../parts/chain.ts';
import type { MultiBoxNeck } from './multibox.ts';

/** Carries a backbone's coarsest maps on to still coarser levels, with one block of layers for each. */
export class Extras extends Module implements MultiBoxNeck {
  readonly blocks: Conv2d[][];
  readonly channels: number[];

  /** `maps` are the backbone's last maps, which become the first levels. */
  constructor(
    maps: readonly Pick<FeatureShape, 'channels'>[],
    creators: readonly ((inputs: number) => Conv2d[])[],
  ) {
    super();
    this.channels = maps.map(({ channels }) => channels);
    this.blocks = creators.map((create) => {
      const block = create(this.channels[this.channels.length - 1]);
      this.channels.push(block[block.length - 1].outputs);
      return block;
    });
  }

  forward(backbone: readonly Tensor[]): Tensor[] {
    const levels = backbone.slice(this.blocks.length - this.channels.length);
    for (const block of this.blocks) levels.push(applyLayers(block, levels[levels.length - 1]));
    return levels;
  }
}
