import type { Primitive } from './primitive.ts';
import { resolveAxis, sizeOf } from './shape.ts';
import { expectTensor, Tensor } from './tensor.ts';

export type Axes = number | readonly number[];

export interface ReduceOptions {
  /** Leaves the reduced axes in place, with extent 1. */
  keep?: boolean;
}

/** [outer, length, inner] → [outer, inner] */
const reducing: Primitive = {
  kind: 'kernel',
  name: 'reduce',
  gradient(gradient, node) {
    const x = node.input(0);
    if (!node.attributes.maximum) return gradient.unsqueeze(1).broadcastTo(x.shape);
    const winners = x.equal(node.unsqueeze(1));
    return winners.mul(gradient.div(winners.sum(1)).unsqueeze(1));
  },
};

export function reduce(
  op: 'sum' | 'max',
  x: Tensor,
  along?: Axes,
  { keep = false }: ReduceOptions = {},
): Tensor {
  expectTensor(op, 'the input', x, 'f32', x.shape);
  const axes = new Set([along ?? [...x.shape.keys()]].flat().map((axis) => resolveAxis(op, axis, x.shape)));
  const shape = [...x.shape];
  let result = x;
  // Each run of neighbouring axes is one call of the kernel.
  for (let end = shape.length; end > 0; end--) {
    if (!axes.has(end - 1) || axes.has(end)) continue;
    let start = end - 1;
    while (axes.has(start - 1)) start--;
    const [outer, length, inner] = [shape.slice(0, start), shape.slice(start, end), shape.slice(end)].map(
      sizeOf,
    );
    shape.fill(1, start, end);
    if (length === 1) continue;
    const input = result.reshape([outer, length, inner]);
    result = new Tensor(reducing, [input], [outer, inner], 'f32', { maximum: Number(op === 'max') });
  }
  return result.reshape(keep ? shape : shape.filter((_, axis) => !axes.has(axis)));
}

export interface Moments {
  mean: Tensor;
  /** The biased variance. */
  variance: Tensor;
}

/**
 * The mean and variance along neighbouring `axes`, which keep an extent of 1. The compiler makes this one pass over
 * `x`. The sums are taken about the first value, since about zero a small variance would be lost beside a large mean.
 */
export function momentsOf(x: Tensor, axes: readonly number[]): Moments {
  const first = axes.reduce((part, axis) => part.slice(axis, 0, 1), x.detach());
  const offsets = x.sub(first);
  const [shift, square] = [offsets, offsets.square()].map((terms) => terms.mean(axes, { keep: true }));
  return { mean: first.add(shift), variance: square.sub(shift.square()).maximum(0) };
}

/** Logarithms of probabilities along the last axis. */
export function logSoftmax(logits: Tensor): Tensor {
  const shifted = logits.sub(logits.max(-1, { keep: true }).detach());
  return shifted.sub(shifted.exp().sum(-1, { keep: true }).log());
}

/** Probabilities along the last axis. */
export const softmax = (logits: Tensor): Tensor => logSoftmax(logits).exp();
