import { concat, Module, type Tensor } from '@det/core';
import { applyLayers, type Layer } from '../chain.ts';

/** An Inception module: each branch, of one layer or a chain, reads the same map, and their channels are joined. */
export class Branches extends Module {
  constructor(readonly branches: (Layer | Layer[])[]) {
    super();
  }

  /** [N, H, W, C] → [N, H′, W′, the sum of the branches' channels] */
  forward(map: Tensor): Tensor {
    return concat(
      this.branches.map((branch) => applyLayers([branch].flat(), map)),
      3,
    );
  }
}

/** A variable's name in torchvision's and timm's Inception networks, which number branches from `first`. */
export const inceptionName = (name: string, first: number): string =>
  name
    .replace(/branches\.(\d)/, (_, index) => `branch${Number(index) + first}`)
    .replace(/(?<!\.norm|\.conv2d)\.weight$/, '.conv.weight')
    .replace('.norm.', '.bn.');
