import { type SharedBatch, sharedBatch } from '../distributed/shared-batch.ts';
import { concat } from '../graph/layout.ts';
import { type Moments, momentsOf } from '../graph/reduction.ts';
import { full } from '../graph/sources.ts';
import { expectTensor, type Tensor, type Value } from '../graph/tensor.ts';
import { isTraining } from '../graph/trace.ts';
import { Variable } from '../graph/variable.ts';
import { allReduce } from '../ops/all-reduce.ts';
import { Module } from './module.ts';

export interface BatchNormOptions {
  /** Is added to the variance. */
  epsilon?: number;
  /** The weight of each new batch in the running statistics. */
  momentum?: number;
  /** A frozen layer keeps its statistics, scale and shift in training. */
  frozen?: boolean;
}

/** As `x · scale + shift`, so that neither direction stores a map other than `x` and the result. */
function normalise(x: Tensor, mean: Tensor, scale: Tensor, bias: Tensor): Tensor {
  // Made first, the shift joins the scale's kernel.
  const shift = bias.sub(mean.mul(scale));
  return x.mul(scale).add(shift);
}

/** Of each channel, as [C], with the `count` of a channel's values. */
interface BatchMoments extends Moments {
  count: Tensor;
}

/** The moments of several parts together, from each one's as [parts, C] and their `counts` [parts, 1]. */
function joinParts(means: Tensor, variances: Tensor, counts: Tensor): BatchMoments {
  const count = counts.sum();
  const shares = counts.div(count.maximum(1));
  const mean = means.mul(shares).sum(0);
  return { count, mean, variance: variances.add(means.sub(mean).square()).mul(shares).sum(0) };
}

/** The moments of all ranks' images. Each rank's fill their own row of one all-reduce. */
function joinRanks({ count, mean, variance }: BatchMoments, { rank, size }: SharedBatch): BatchMoments {
  const own = concat([mean, variance, count.reshape([1])], 0).unsqueeze(0);
  const rows = allReduce(concat([full([rank, own.size], 0), own, full([size - rank - 1, own.size], 0)], 0));
  const [means, variances] = [0, mean.size].map((start) => rows.slice(1, start, start + mean.size));
  return joinParts(means, variances, rows.slice(1, 2 * mean.size, own.size).detach());
}

function momentsOfBatch(x: Tensor, valid?: Tensor): BatchMoments {
  const [batch, height, width, channels] = x.shape;
  const { mean, variance } = momentsOf(x, valid ? [1, 2] : [0, 1, 2]);
  const shape = valid ? [batch, channels] : [channels];
  const [means, variances] = [mean.reshape(shape), variance.reshape(shape)];
  return valid
    ? joinParts(means, variances, valid.reshape([batch, 1]).mul(height * width))
    : { count: full([], batch * height * width), mean: means, variance: variances };
}

/** Normalises each channel of [N, H, W, C] over the batch in training, and by running statistics otherwise. */
export class BatchNorm extends Module {
  readonly weight: Variable;
  readonly bias: Variable;
  readonly mean: Variable;
  readonly variance: Variable;
  readonly #epsilon: number;
  readonly #momentum: number;

  constructor(channels: number, { epsilon = 1e-5, momentum = 0.1, frozen = false }: BatchNormOptions = {}) {
    super();
    this.weight = new Variable([channels], { mean: 1, trainable: !frozen });
    this.bias = new Variable([channels], { trainable: !frozen });
    this.mean = new Variable([channels], { trainable: false });
    this.variance = new Variable([channels], { mean: 1, trainable: false });
    this.#epsilon = epsilon;
    this.#momentum = momentum;
  }

  /** When the layer is just `x · scale + shift`, those two, which a convolution can fold into its filter. */
  affine(): { scale: Tensor; shift: Tensor } | undefined {
    if (isTraining() && this.weight.trainable) return undefined;
    return this.#runningAffine();
  }

  /** `valid` [N] is 0 for the images that only pad the batch, and 1 for those that count in its statistics. */
  forward(x: Tensor, valid?: Tensor): Tensor {
    const [, , , channels] = expectTensor('BatchNorm', 'x', x, 'f32', [-1, -1, -1, this.weight.size]);
    const count = x.size / channels;
    const shared = sharedBatch();
    const fixed = this.affine();
    if (fixed) return x.mul(fixed.scale).add(fixed.shift);
    // One value a channel has no variance to normalise by.
    if (count <= 1 && !shared?.syncNorm) {
      // Ranks average their changes to the statistics, and another may have a larger map.
      if (shared) this.#follow(x.sum([0, 1, 2]), x.sum([0, 1, 2]), 0);
      const { scale, shift } = this.#runningAffine();
      return x.mul(scale).add(shift);
    }

    const own = momentsOfBatch(x, valid);
    const whole = shared?.syncNorm ? joinRanks(own, shared) : own;
    const isCountKnown = whole === own && !valid;
    const unbiasing = isCountKnown ? count / (count - 1) : whole.count.div(whole.count.sub(1).maximum(1));
    const momentum = isCountKnown ? this.#momentum : whole.count.greater(1).mul(this.#momentum);
    this.#follow(whole.mean, whole.variance.mul(unbiasing), momentum);
    const scale = this.#scaleFor(whole.variance);
    return normalise(x, whole.mean, valid ? scale.mul(valid.reshape([-1, 1, 1, 1])) : scale, this.bias);
  }

  #follow(mean: Tensor, variance: Tensor, momentum: Value): void {
    const towards = (batch: Tensor) => (running: Tensor) => running.add(batch.sub(running).mul(momentum));
    this.mean.update(towards(mean));
    this.variance.update(towards(variance));
  }

  #scaleFor(variance: Tensor): Tensor {
    return this.weight.div(variance.add(this.#epsilon).sqrt());
  }

  #runningAffine(): { scale: Tensor; shift: Tensor } {
    const scale = this.#scaleFor(this.variance);
    return { scale, shift: this.bias.sub(this.mean.mul(scale)) };
  }
}

/** Normalises each group of channels of each image of [N, H, W, C]. */
export class GroupNorm extends Module {
  readonly weight: Variable;
  readonly bias: Variable;
  readonly #groups: number;
  readonly #epsilon: number;

  constructor(channels: number, { groups = 32, epsilon = 1e-5 }: { groups?: number; epsilon?: number } = {}) {
    super();
    if (channels % groups !== 0)
      throw new Error(`GroupNorm: ${channels} channels do not divide into ${groups} groups`);
    this.weight = new Variable([channels], { mean: 1 });
    this.bias = new Variable([channels]);
    this.#groups = groups;
    this.#epsilon = epsilon;
  }

  forward(x: Tensor): Tensor {
    const [batch, , , channels] = expectTensor('GroupNorm', 'x', x, 'f32', [-1, -1, -1, this.weight.size]);
    // Pixels are reduced first, so that the passes over the map run along whole rows of channels.
    const own = momentsOf(x, [1, 2]);
    const shape = [batch, this.#groups, channels / this.#groups];
    const { mean, variance: between } = momentsOf(own.mean.reshape(shape), [2]);
    const variance = own.variance.reshape(shape).mean(2, { keep: true }).add(between);
    const spread = (values: Tensor): Tensor => values.broadcastTo(shape).reshape([batch, 1, 1, channels]);
    return normalise(x, spread(mean), this.weight.div(spread(variance).add(this.#epsilon).sqrt()), this.bias);
  }
}

/** Normalises the channels of each token of […, C]. */
export class LayerNorm extends Module {
  readonly weight: Variable;
  readonly bias: Variable;
  readonly #epsilon: number;

  constructor(channels: number, { epsilon = 1e-5 }: { epsilon?: number } = {}) {
    super();
    this.weight = new Variable([channels], { mean: 1 });
    this.bias = new Variable([channels]);
    this.#epsilon = epsilon;
  }

  forward(x: Tensor): Tensor {
    expectTensor('LayerNorm', 'x', x, 'f32', x.shape.with(-1, this.weight.size));
    const { mean, variance } = momentsOf(x, [x.shape.length - 1]);
    return normalise(x, mean, this.#scaleFor(variance), full([], 0)).mul(this.weight).add(this.bias);
  }

  /** One over the deviation of each token of `centred` […, C], whose mean is zero, as […, 1]. */
  scaleOf(centred: Tensor): Tensor {
    return this.#scaleFor(centred.square().mean(-1, { keep: true }));
  }

  #scaleFor(variance: Tensor): Tensor {
    return full([], 1).div(variance.add(this.#epsilon).sqrt());
  }
}
