import { Module, type Tensor } from '@det/core';
import type { Backbone, FeatureShape, Freezing } from '../../network/backbone.ts';
import { applyLayers, type Layer } from '../../parts/chain.ts';
import { createBlock, siluLayers } from './blocks.ts';
import type { BlockPlan } from './plan.ts';

/** The shade of a letterbox's bars, on a scale of 0 to 255. */
const grey = 114;

/** The places in a plan of the last block at each stride. */
export const stageEnds = (plan: readonly BlockPlan[]): number[] =>
  plan.flatMap((_, index) => ((plan[index + 1]?.kind ?? 'halving') === 'halving' ? index : []));

/** The family's own backbone. Its layers take pixels from 0 to 1. */
export class CspBackbone extends Module implements Backbone {
  readonly blocks: Layer[];
  readonly features: FeatureShape[];
  /** A canvas is padded with zeros, which are grey once `forward` has added this mean again. */
  readonly normalisation = { mean: [grey, grey, grey], deviation: [255, 255, 255] };
  readonly #ends: number[];

  constructor(plan: readonly BlockPlan[], { frozenNorm, frozenStages = 0 }: Freezing) {
    super();
    this.#ends = stageEnds(plan);
    this.features = this.#ends.map((end, stage) => ({ channels: plan[end].outputs, stride: 2 << stage }));
    this.blocks = plan.map((block, index) => {
      const isFrozen = this.#ends.findIndex((end) => index <= end) < frozenStages;
      const created = createBlock(siluLayers(frozenNorm || isFrozen), plan[index - 1]?.outputs ?? 3, block);
      return isFrozen ? created.freeze() : created;
    });
  }

  forward(pixels: Tensor): Tensor[] {
    let map = pixels.add(grey / 255);
    return this.#ends.map((end, stage) => {
      map = applyLayers(this.blocks.slice((this.#ends[stage - 1] ?? -1) + 1, end + 1), map);
      return map;
    });
  }

  /** No classifier was published with it. */
  publishedName(name: string): string {
    return name;
  }
}
