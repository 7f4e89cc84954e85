import { step, where } from '../graph/elementwise.ts';
import { full } from '../graph/sources.ts';
import type { Tensor } from '../graph/tensor.ts';

/** x Φ(x). The normal distribution's tail is formula 26.2.17 of Abramowitz and Stegun, good to 10⁻⁷. */
function gelu(x: Tensor): Tensor {
  const t = full([], 1).div(x.abs().mul(0.2316419).add(1));
  const series = [-1.821255978, 1.781477937, -0.356563782, 0.31938153].reduce(
    (sum, term) => sum.add(term).mul(t),
    t.mul(1.330274429),
  );
  const tail = series.mul(x.square().mul(-0.5).exp()).mul(1 / Math.sqrt(2 * Math.PI));
  return x.mul(where(x.less(0), tail, tail.neg().add(1)));
}

const activations = {
  linear: (x) => x,
  relu: (x) => x.relu(),
  relu6: (x) => step('relu6', x),
  /** With Darknet's slope of 0.1. */
  leaky: (x) => step('leakyRelu', x),
  sigmoid: (x) => x.sigmoid(),
  hardSigmoid: (x) => x.add(3).clamp(0, 6).div(6),
  hardSwish: (x) => step('hardSwish', x),
  silu: (x) => step('silu', x),
  gelu,
  mish: (x) => x.mul(x.softplus().mul(2).sigmoid().mul(2).sub(1)),
} satisfies Record<string, (x: Tensor) => Tensor>;

export type Activation = keyof typeof activations;

export const activate = (x: Tensor, activation: Activation): Tensor => activations[activation](x);
