import { type Conv2d, concat, DetError, Module, type Tensor } from '@det/core';
import type { FeatureShape } from '../../network/backbone.ts';
import { fitMap } from '../../parts/fit-map.ts';
import { CspBlock, siluLayers } from './blocks.ts';
import type { Plan } from './plan.ts';

/** PANet's two paths (Liu et al., 2018) over a backbone's coarsest maps, with a CSP block wherever two levels meet. */
export class PathAggregation extends Module {
  readonly topDown: CspBlock[];
  readonly halvings: Conv2d[];
  readonly bottomUp: CspBlock[];
  /** One entry for each map that `forward` gives, finest first. */
  readonly features: FeatureShape[];

  constructor(all: readonly FeatureShape[], { topDown, bottomUp }: Plan) {
    super();
    const [layer, top] = [siluLayers(), topDown.length];
    const inputs = all.slice(-top - 1);
    if (inputs.length <= top)
      throw new DetError(
        'unsupported',
        `This neck joins ${top + 1} maps, but the backbone gives ${all.length}.`,
      );
    const descending = [inputs[top].channels, ...topDown.map(({ outputs }) => outputs)];
    const ascending = [descending[top], ...bottomUp.map(({ outputs }) => outputs)];
    this.topDown = topDown.map(
      (plan, at) => new CspBlock(layer, descending[at] + inputs[top - 1 - at].channels, plan),
    );
    this.halvings = bottomUp.map((_, at) => layer(ascending[at], ascending[at], 3, { stride: 2 }));
    this.bottomUp = bottomUp.map(
      (plan, at) => new CspBlock(layer, ascending[at] + descending[top - 1 - at], plan),
    );
    this.features = inputs.map(({ stride }, level) => ({ stride, channels: ascending[level] }));
  }

  forward(all: readonly Tensor[]): Tensor[] {
    const top = this.topDown.length;
    const maps = all.slice(-top - 1);
    this.topDown.forEach((block, at) => {
      maps[top - 1 - at] = block.forward(maps[top - 1 - at], maps[top - at]);
    });
    this.bottomUp.forEach((block, at) => {
      const [, rows, columns] = maps[at + 1].shape;
      const halved = fitMap(this.halvings[at].forward(maps[at]), rows, columns);
      maps[at + 1] = block.forward(concat([halved, maps[at + 1]], 3));
    });
    return maps;
  }
}
