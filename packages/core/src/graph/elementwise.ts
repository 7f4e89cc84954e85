import type { DType } from '@det/native';
import type { GradientRule, Primitive } from './primitive.ts';
import { broadcastShapes } from './shape.ts';
import { full } from './sources.ts';
import { Tensor, type Value } from './tensor.ts';

/** Passes the gradient to the first input where `first` holds, and to the second elsewhere. */
const route = (first: Tensor, gradient: Tensor, index: number): Tensor =>
  index === 0 ? where(first, gradient, 0) : where(first, 0, gradient);

const normalDensity = (x: Tensor): Tensor =>
  x
    .square()
    .mul(-0.5)
    .exp()
    .mul(1 / Math.sqrt(2 * Math.PI));

/** Each operation of the elementwise kernel, with its gradient if it has one. */
const rules = {
  copy: (g) => g,
  add: (g) => g,
  sub: (g, _, index) => (index === 0 ? g : g.neg()),
  mul: (g, y, index) => g.mul(y.input(1 - index)),
  div: (g, y, index) => (index === 0 ? g : g.mul(y).neg()).div(y.input(1)),
  minimum: (g, y, index) => route(y.input(0).lessEqual(y.input(1)), g, index),
  maximum: (g, y, index) => route(y.input(0).greaterEqual(y.input(1)), g, index),
  // Reading the output instead of the input lets a convolution keep only one of the two.
  relu: (g, y): Tensor => step('gate', g, y),
  relu6: (g, y): Tensor => step('gate', g, y.mul(y.less(6))),
  leakyRelu: (g, y): Tensor => where(y.greater(0), g, g.mul(0.1)),
  hardSwish(g, y): Tensor {
    const x = y.input(0);
    return step('gate', where(x.less(3), g.mul(x.mul(1 / 3).add(0.5)), g), x.add(3));
  },
  silu: (g, y): Tensor => g.mul(step('siluSlope', y.input(0))),
  siluSlope(g, y): Tensor {
    const gain = y.input(0).sigmoid();
    return g.mul(gain.sub(gain.square())).mul(gain.mul(-2).add(1).mul(y.input(0)).add(2));
  },
  gelu: (g, y): Tensor =>
    g.mul(step('normalDistribution', y.input(0)).add(y.input(0).mul(normalDensity(y.input(0))))),
  normalDistribution: (g, y) => g.mul(normalDensity(y.input(0))),
  gate: (g, y, index): Tensor | undefined => (index === 0 ? step('gate', g, y.input(1)) : undefined),
  abs: (g, y) => g.mul(y.input(0).greater(0).sub(y.input(0).less(0))),
  exp: (g, y) => g.mul(y),
  log: (g, y) => g.div(y.input(0)),
  softplus: (g, y) => g.mul(y.input(0).sigmoid()),
  sigmoid: (g, y) => g.mul(y.sub(y.square())),
  sqrt: (g, y) => g.div(y.mul(2)),
  sinTurns: (g, y): Tensor => g.mul(step('sinTurns', y.input(0).add(0.25))).mul(2 * Math.PI),
  where: (g, y, index) => (index === 0 ? undefined : route(y.input(0), g, index - 1)),
  floor: undefined,
  less: undefined,
  lessEqual: undefined,
  equal: undefined,
  toFloat: undefined,
  toInteger: undefined,
  addIntegers: undefined,
  subIntegers: undefined,
  mulIntegers: undefined,
  divIntegers: undefined,
  lessIntegers: undefined,
  lessEqualIntegers: undefined,
  equalIntegers: undefined,
} satisfies Record<string, GradientRule | undefined>;

export type StepName = keyof typeof rules;
type Comparison = 'equal' | 'less' | 'lessEqual';

const primitives = new Map<string, Primitive>(
  Object.entries(rules).map(([name, gradient]) => [name, { kind: 'step', name: name as StepName, gradient }]),
);

const dtypeAmong = (...values: Value[]): DType =>
  values.find((value) => value instanceof Tensor)?.dtype ?? 'f32';

function toTensor(op: string, value: Value, dtype: DType): Tensor {
  if (typeof value === 'number') return full([], value, dtype);
  if (value?.dtype !== dtype || dtype === 'u8') {
    throw new Error(
      `${op}: expected ${dtype === 'u8' ? 'f32 or i32' : dtype}, but got ${value}. Convert it with cast().`,
    );
  }
  return value;
}

function createStep(name: StepName, inputs: readonly Tensor[], dtype: DType): Tensor {
  const shape = broadcastShapes(
    name,
    inputs.map((input) => input.shape),
  );
  return new Tensor(
    primitives.get(name) as Primitive,
    inputs.map((input) => input.broadcastTo(shape)),
    shape,
    dtype,
  );
}

/** An operation from f32 to f32. */
export function step(name: StepName, ...values: Value[]): Tensor {
  return createStep(
    name,
    values.map((value) => toTensor(name, value, 'f32')),
    'f32',
  );
}

function binary(
  name: 'add' | 'sub' | 'mul' | 'div' | Comparison,
  a: Value,
  b: Value,
  ofIntegers: DType,
): Tensor {
  if (dtypeAmong(a, b) !== 'i32') return step(name, a, b);
  return createStep(`${name}Integers`, [toTensor(name, a, 'i32'), toTensor(name, b, 'i32')], ofIntegers);
}

export function arithmetic(name: 'add' | 'sub' | 'mul' | 'div', a: Value, b: Value): Tensor {
  return binary(name, a, b, 'i32');
}

export function compare(name: Comparison, a: Value, b: Value): Tensor {
  return binary(name, a, b, 'f32');
}

export function cast(x: Tensor, dtype: 'f32' | 'i32'): Tensor {
  if (x.dtype === dtype) return x;
  const from = toTensor('cast', x, dtype === 'f32' ? 'i32' : 'f32');
  return createStep(dtype === 'f32' ? 'toFloat' : 'toInteger', [from], dtype);
}

/** `a` where `condition` is not 0, and `b` elsewhere. */
export function where(condition: Tensor, a: Value, b: Value): Tensor {
  const dtype = dtypeAmong(a, b);
  const choices = [a, b].map((value) => toTensor('where', value, dtype));
  return createStep('where', [toTensor('where', condition, 'f32'), ...choices], dtype);
}

/** The same values in memory of their own, in row-major order. */
export function copy(x: Tensor): Tensor {
  return createStep('copy', [toTensor('copy', x, x.dtype)], x.dtype);
}
