import { asFormula } from '../graph/formula.ts';
import { concat } from '../graph/layout.ts';
import { mayHaveGrid } from '../graph/quantization.ts';
import { type Shape, sizeOf } from '../graph/shape.ts';
import { expectTensor, type Tensor } from '../graph/tensor.ts';
import { isTraining } from '../graph/trace.ts';
import { Variable } from '../graph/variable.ts';
import { type ConvolutionOptions, conv2d } from '../ops/convolution.ts';
import { resize } from '../ops/resample.ts';
import type { Pair } from '../ops/window.ts';
import { type Activation, activate } from './activation.ts';
import { Module } from './module.ts';
import { BatchNorm, type GroupNorm } from './norm.ts';

export interface Conv2dOptions {
  /** The step between windows, 1 by default. A pair is rows, then columns. */
  stride?: number | Pair;
  /** By default, what keeps the map's size at stride 1. */
  padding?: number;
  /** The step between the pixels of a window. */
  dilation?: number;
  /** Splits the input and output channels into this many independent groups. */
  groups?: number;
  /** Follows the convolution, in the place of a bias. */
  norm?: BatchNorm | GroupNorm;
  /** Follows the bias or the norm. By default there is none. */
  activation?: Activation;
  /** The standard deviation of the first weights. By default, He's for ReLU networks. */
  deviation?: number;
  /** The first value of the bias, or of each output's. */
  bias?: number | readonly number[];
}

type Folded = { readonly filter: Tensor; readonly bias: Tensor };

/** A convolution of [N, H, W, inputs], followed by a bias or a norm, and an activation. A pair is rows, then columns. */
export class Conv2d extends Module {
  /** [outputs, rows, columns, inputs / groups] */
  readonly weight: Variable;
  readonly bias: Variable | undefined;
  readonly norm: BatchNorm | GroupNorm | undefined;
  readonly #options: ConvolutionOptions;
  readonly #activation: Activation;
  #formulas: Folded | undefined;

  constructor(inputs: number, outputs: number, kernel: number | Pair, options: Conv2dOptions = {}) {
    super();
    const { stride, dilation = 1, groups = 1, norm } = options;
    const [rows, columns] = typeof kernel === 'number' ? [kernel, kernel] : kernel;
    const padding =
      options.padding ?? ([((rows - 1) * dilation) >> 1, ((columns - 1) * dilation) >> 1] as const);
    const window = [rows, columns, inputs / groups];
    this.weight = new Variable([outputs, ...window], {
      deviation: options.deviation ?? Math.sqrt(2 / sizeOf(window)),
    });
    this.bias = norm ? undefined : new Variable([outputs], { mean: options.bias });
    this.norm = norm;
    this.#options = { stride, padding, dilation, groups };
    this.#activation = options.activation ?? 'linear';
  }

  /** The channels that it gives. */
  get outputs(): number {
    return this.weight.shape[0];
  }

  /** `needed` [N, OH, OW] marks the only outputs that matter, as in `conv2d`. A norm that needs them all overrides it. */
  forward(x: Tensor, needed?: Tensor): Tensor {
    return activate(this.#convolve(x, { needed }), this.#activation);
  }

  /**
   * For a batch with padding, such as pooled regions. `count` skips the padding as in `conv2d`, and leaves it
   * unwritten. In training, `valid` [N] keeps it out of a batch norm's statistics.
   */
  forwardPadded(x: Tensor, { count, valid }: { count?: Tensor; valid?: Tensor }): Tensor {
    return activate(this.#convolve(x, { count, leaveUncounted: true }, valid), this.#activation);
  }

  /**
   * `forward` on the channels of several maps, side by side. Before a pointwise layer, a smaller map is enlarged to the
   * size of the last. The maps are never joined in memory: each has its own part of the filter, and meets it while it is
   * small.
   */
  forwardJoined(maps: readonly Tensor[]): Tensor {
    const [, rows, columns] = maps[maps.length - 1].shape;
    const isSmaller = ({ shape }: Tensor): boolean => shape[1] !== rows || shape[2] !== columns;
    const enlarge = (x: Tensor, map: Tensor): Tensor => (isSmaller(map) ? resize(x, [rows, columns]) : x);
    // The 8-bit kernel reads the maps where they lie.
    if (mayHaveGrid(this.weight) && !isTraining())
      return this.forward(
        concat(
          maps.map((map) => enlarge(map, map)),
          3,
        ),
      );
    const folded = this.folded();
    const filter = folded?.filter ?? this.weight;
    let channel = 0;
    const sum = maps.reduce<Tensor | undefined>((earlier, map) => {
      const part = filter.slice(3, channel, channel + map.shape[3]);
      channel += map.shape[3];
      const own = enlarge(conv2d(map, part, this.#options), map);
      return earlier ? own.add(earlier) : own;
    }, undefined) as Tensor;
    return activate(
      folded ? sum.add(folded.bias) : (this.norm as BatchNorm | GroupNorm).forward(sum),
      this.#activation,
    );
  }

  /** The filter and the bias that do the same as the convolution with its norm, where there are such. */
  folded(): Folded | undefined {
    if (this.bias) return { filter: this.weight, bias: this.bias };
    // Training needs the nodes where they are used, since a graph runs in the order in which it was made.
    if (isTraining()) return this.#fold();
    if (!this.#formulas) {
      const folded = this.#fold();
      this.#formulas = folded && { filter: asFormula(folded.filter), bias: asFormula(folded.bias) };
    }
    return this.#formulas;
  }

  #fold(): Folded | undefined {
    const affine = this.norm instanceof BatchNorm ? this.norm.affine() : undefined;
    return affine && { filter: this.weight.mul(affine.scale.reshape([-1, 1, 1, 1])), bias: affine.shift };
  }

  #convolve(x: Tensor, skipping: ConvolutionOptions, valid?: Tensor): Tensor {
    const folded = this.folded();
    if (folded) return conv2d(x, folded.filter, { ...this.#options, ...skipping }).add(folded.bias);
    return (this.norm as BatchNorm | GroupNorm).forward(conv2d(x, this.weight, this.#options), valid);
  }
}

/** A dense layer from [rows, …inputs] to [rows, outputs]. */
export class Linear extends Module {
  /** [outputs, …inputs] */
  readonly weight: Variable;
  readonly bias: Variable;

  /** The first weights' `deviation` is by default that of PyTorch. */
  constructor(inputs: number | Shape, outputs: number, { deviation }: { deviation?: number } = {}) {
    super();
    const shape = [inputs].flat();
    this.weight = new Variable([outputs, ...shape], {
      deviation: deviation ?? Math.sqrt(1 / 3 / sizeOf(shape)),
    });
    this.bias = new Variable([outputs]);
  }

  /** `count` skips padded rows, as in `conv2d`. */
  forward(x: Tensor, count?: Tensor): Tensor {
    const [outputs, ...inputs] = this.weight.shape;
    const [rows] = expectTensor('Linear', 'x', x, 'f32', [-1, ...inputs]);
    const pixel = [1, 1, sizeOf(inputs)];
    const y = conv2d(x.reshape([rows, ...pixel]), this.weight.reshape([outputs, ...pixel]), { count });
    return y.add(this.bias).reshape([rows, outputs]);
  }
}
