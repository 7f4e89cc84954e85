// Backbones cut at stride 16, where the two-stage detectors without a pyramid pool their regions.
import { full, Module, type Tensor } from '@det/core';
import { discardUpdatesAfter, nodesOf } from '@det/core/internal';
import { type Backbone, type FeatureShape, lastChannels } from '../../network/backbone.ts';

/** In pixels of the image. */
export const trunkStride = 16;

/** Large enough for any backbone's windows. */
const exampleSide = 256;

/** Which of a backbone's maps has stride 16. */
export const trunkLevel = ({ features }: Backbone): number =>
  features.findIndex(({ stride }) => stride === trunkStride);

/** The backbone's maps up to that of stride 16. The later layers do not run. */
export function trunkMaps(backbone: Backbone, pixels: Tensor): Tensor[] {
  const level = trunkLevel(backbone);
  const maps = backbone.forward(pixels);
  discardUpdatesAfter(maps[level]);
  return maps.slice(0, level + 1);
}

/** [N, H, W, 3] → [N, H / 16, W / 16, C]. The later layers do not run. */
export const trunkMap = (backbone: Backbone, pixels: Tensor): Tensor =>
  trunkMaps(backbone, pixels)[trunkLevel(backbone)];

/** A backbone up to its map of stride 16. It holds only the variables that this map depends on. */
export class Trunk extends Module implements Backbone {
  readonly features: readonly FeatureShape[];
  readonly normalisation: Backbone['normalisation'];
  readonly #whole: Backbone;

  constructor(whole: Backbone) {
    super();
    this.#whole = whole;
    this.features = whole.features.slice(0, trunkLevel(whole) + 1);
    this.normalisation = whole.normalisation;
    const used = new Set(nodesOf(this.forward(full([1, exampleSide, exampleSide, 3], 0))));
    for (const [name, variable] of whole.variables()) {
      // A field named by the variable's path keeps its name in checkpoints.
      if (used.has(variable)) Object.assign(this, { [name]: variable });
    }
  }

  get whole(): Backbone {
    return this.#whole;
  }

  /** Those of its last map. */
  get channels(): number {
    return lastChannels(this);
  }

  forward(pixels: Tensor): Tensor[] {
    return trunkMaps(this.#whole, pixels);
  }

  publishedName(name: string): string {
    return this.#whole.publishedName(name);
  }
}
