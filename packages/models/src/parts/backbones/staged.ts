import { Module, type Tensor } from '@det/core';
import { type Backbone, type FeatureShape, type Freezing, runningName } from '../../network/backbone.ts';
import { applyLayers, type Layer } from '../chain.ts';

/** All the layers of one stride. */
export interface BackboneStage {
  /** Of its last map. */
  channels: number;
  /** In their order, by the names that their variables start with. */
  layers: Record<string, Layer | Layer[]>;
}

/** A backbone that is a chain of five stages, each of which halves the sides. It gives the maps of the last four. */
export class StagedBackbone extends Module implements Backbone {
  readonly features: FeatureShape[];
  readonly #stages: Layer[][];

  constructor(stages: readonly BackboneStage[], { frozenStages = 0 }: Freezing = {}) {
    super();
    Object.assign(this, ...stages.map(({ layers }) => layers));
    this.#stages = stages.map(({ layers }) => Object.values(layers).flat());
    this.features = stages.slice(1).map(({ channels }, level) => ({ channels, stride: 4 << level }));
    for (const layer of this.#stages.slice(0, frozenStages).flat())
      if (layer instanceof Module) layer.freeze();
  }

  forward(pixels: Tensor): Tensor[] {
    const maps = [pixels];
    for (const layers of this.#stages) maps.push(applyLayers(layers, maps[maps.length - 1]));
    return maps.slice(-this.features.length);
  }

  lastStage(map: Tensor): Tensor {
    return applyLayers(this.#stages[this.#stages.length - 1], map);
  }

  /** A backbone with published weights adds the rest of their naming. */
  publishedName(name: string): string {
    return runningName(name);
  }
}
