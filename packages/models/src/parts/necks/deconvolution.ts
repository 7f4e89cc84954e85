import { Conv2d, type Conv2dOptions, conv2dTransposed, Module, type Tensor, Variable } from '@det/core';
import { applyLayers } from '../chain.ts';
import { fitMap } from '../fit-map.ts';

/** Makes the norm that follows a convolution. */
export type CreateNorm = (channels: number) => Conv2dOptions['norm'];

const firstSpread = 0.25;

/** Fu et al., 2017, figure 3: a learned doubling of the coarser map multiplies the finer one, value by value. */
class DeconvolutionModule extends Module {
  /** [inputs, 2, 2, outputs] */
  readonly doubling: Variable;
  readonly context: Conv2d;
  readonly lateral: Conv2d[];

  constructor(finer: number, coarser: number, width: number, createNorm: CreateNorm) {
    super();
    const layer = (inputs: number, activation?: 'relu'): Conv2d =>
      new Conv2d(inputs, width, 3, { norm: createNorm(width), activation });
    this.doubling = new Variable([coarser, 2, 2, width], { deviation: Math.sqrt(2 / coarser) });
    this.context = layer(width);
    this.lateral = [layer(finer, 'relu'), layer(width)];
  }

  forward(finer: Tensor, coarser: Tensor): Tensor {
    const doubled = fitMap(
      conv2dTransposed(coarser, this.doubling, { stride: 2 }),
      finer.shape[1],
      finer.shape[2],
    );
    // The norm could absorb both constants. A factor that starts around 0 would scramble the finer map for a long time.
    const factor = this.context.forward(doubled).mul(firstSpread).add(1);
    return applyLayers(this.lateral, finer).mul(factor).relu();
  }
}

/** DSSD's way back down from the coarsest of some levels, each of which has half the sides of the one before. */
export class Deconvolutions extends Module {
  readonly modules: DeconvolutionModule[];
  /** Of each level that `forward` gives. The coarsest stays as it is. */
  readonly channels: number[];

  constructor(levels: readonly number[], width: number, normsOf: (level: number) => CreateNorm) {
    super();
    this.channels = levels.map((own, level) => (level < levels.length - 1 ? width : own));
    this.modules = levels
      .slice(0, -1)
      .map((own, level) => new DeconvolutionModule(own, this.channels[level + 1], width, normsOf(level)));
  }

  /** Maps [N, H, W, C], finest first, give maps of the same sides. */
  forward(levels: readonly Tensor[]): Tensor[] {
    const maps = [...levels];
    for (let level = this.modules.length - 1; level >= 0; level--)
      maps[level] = this.modules[level].forward(levels[level], maps[level + 1]);
    return maps;
  }
}
