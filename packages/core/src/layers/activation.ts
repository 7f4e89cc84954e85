import { step } from '../graph/elementwise.ts';
import type { Tensor } from '../graph/tensor.ts';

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
  gelu: (x) => step('gelu', x),
  mish: (x) => x.mul(x.softplus().mul(2).sigmoid().mul(2).sub(1)),
} satisfies Record<string, (x: Tensor) => Tensor>;

export type Activation = keyof typeof activations;

export const activate = (x: Tensor, activation: Activation): Tensor => activations[activation](x);
