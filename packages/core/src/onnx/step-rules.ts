// Elementwise steps.

import type { StepName } from '../graph/elementwise.ts';
import { broadcastShapes, sameShape } from '../graph/shape.ts';
import type { Tensor } from '../graph/tensor.ts';
import { convolutionInputs } from '../ops/convolution.ts';
import { cast, type Expression, integers, operation, scalar } from './expression.ts';
import { inOrder, isInOrder, permute } from './form.ts';
import type { Rule } from './lowering.ts';

type Step = (...operands: Expression[]) => Expression;

const number = (value: number): Expression => scalar('f32', value);

const apply =
  (operator: string): Step =>
  (...operands) =>
    operation(operator, operands);

const comparisons = ['Less', 'LessOrEqual', 'Equal'];

const compare =
  (operator: string): Step =>
  (a, b) =>
    cast(operation(operator, [a, b]), 'f32');

/** A comparison's own result, where the condition is one. */
function asBoolean(condition: Expression): Expression {
  const from = condition.kind === 'operation' && condition.operator === 'Cast' && condition.inputs[0];
  const isComparison = from && from.kind === 'operation' && comparisons.includes(from.operator);
  return isComparison ? from : cast(condition, 'bool');
}

/** OpenVINO fuses a root and a division by it into the sum before them, as in a layer norm, and loses the division. */
function divide(a: Expression, b: Expression): Expression {
  if (b.kind !== 'operation' || b.operator !== 'Sqrt') return operation('Div', [a, b]);
  return operation('Mul', [a, operation('Pow', [b.inputs[0], number(-0.5)])]);
}

function normalDistribution(x: Expression): Expression {
  const erf = operation('Erf', [operation('Div', [x, number(Math.SQRT2)])]);
  return operation('Mul', [operation('Add', [erf, number(1)]), number(0.5)]);
}

const steps: Record<StepName, Step> = {
  copy: (x) => x,
  add: apply('Add'),
  sub: apply('Sub'),
  mul: apply('Mul'),
  div: divide,
  minimum: apply('Min'),
  maximum: apply('Max'),
  relu: apply('Relu'),
  relu6: (x) => operation('Clip', [x, number(0), number(6)]),
  leakyRelu: (x) => operation('LeakyRelu', [x], { alpha: { float: 0.1 } }),
  hardSwish: apply('HardSwish'),
  silu: (x) => operation('Mul', [x, operation('Sigmoid', [x])]),
  siluSlope(x) {
    const gain = operation('Sigmoid', [x]);
    const rest = operation('Mul', [x, operation('Sub', [number(1), gain])]);
    return operation('Mul', [gain, operation('Add', [number(1), rest])]);
  },
  gelu: (x) => operation('Mul', [x, normalDistribution(x)]),
  normalDistribution,
  gate: (x, gate) => operation('Where', [operation('Greater', [gate, number(0)]), x, number(0)]),
  abs: apply('Abs'),
  exp: apply('Exp'),
  log: apply('Log'),
  softplus: apply('Softplus'),
  sigmoid: apply('Sigmoid'),
  sqrt: apply('Sqrt'),
  sinTurns(x) {
    const part = operation('Sub', [x, operation('Floor', [x])]);
    return operation('Sin', [operation('Mul', [part, number(2 * Math.PI)])]);
  },
  where: (condition, a, b) => operation('Where', [asBoolean(condition), a, b]),
  floor: apply('Floor'),
  less: compare('Less'),
  lessEqual: compare('LessOrEqual'),
  equal: compare('Equal'),
  toFloat: (x) => cast(x, 'f32'),
  toInteger: (x) => cast(x, 'i32'),
  addIntegers: apply('Add'),
  subIntegers: apply('Sub'),
  mulIntegers: apply('Mul'),
  // `Div` rounds towards zero, which would turn the −1 of padding into row 0.
  divIntegers(a, b) {
    const quotient = operation('Div', [a, b]);
    const isAbove = operation('Less', [a, operation('Mul', [quotient, b])]);
    return operation('Sub', [quotient, cast(isAbove, 'i32')]);
  },
  lessIntegers: compare('Less'),
  lessEqualIntegers: compare('LessOrEqual'),
  equalIntegers: compare('Equal'),
};

/** ONNX broadcasts by itself. */
const unstretched = (x: Tensor): Tensor => (x.primitive.name === 'broadcast' ? unstretched(x.input(0)) : x);

/** The convolution with its bias, if that is what `node` is. */
function withBias(node: Tensor, [x, addend]: Tensor[]): Tensor | undefined {
  const isConvolution = ['convolution', 'convolutionDataGradient'].includes(x.primitive.name);
  if (node.primitive.name !== 'add' || !isConvolution || x.inputs[convolutionInputs.bias]) return undefined;
  if (!(sameShape(x.shape, node.shape) && sameShape(addend.shape, x.shape.slice(3)))) return undefined;
  return x.withInputs([x.input(0), x.input(1), addend, ...x.inputs.slice(convolutionInputs.bias + 1)]);
}

/** A step works in the form of its first whole operand, and the others follow. */
export const lowerStep: Rule = (node, lowering) => {
  const { shape } = node;
  if (node.primitive.name === 'copy') return node.input(0);
  const operands = node.inputs.map((input) => unstretched(input as Tensor));
  const biased = withBias(node, operands);
  if (biased) return biased;

  const forms = operands
    .filter((operand) => !lowering.isFolded(operand))
    .map((operand) => (sameShape(operand.shape, shape) ? lowering.formOf(operand) : undefined));
  const axes = forms.find(Boolean)?.axes ?? inOrder(shape);
  // With any other operand, such as a mask, the padded rows may come to matter.
  const count = forms.every((form) => form?.count === forms[0]?.count) ? forms[0]?.count : undefined;

  const values = operands.map((operand) => {
    const missing = shape.length - operand.shape.length;
    if (operand.shape.length === 0 || (missing > 0 && isInOrder(axes))) return lowering.read(operand);
    const aligned = operand.reshape([...Array<number>(missing).fill(1), ...operand.shape]);
    return lowering.read(aligned, axes, aligned.shape[0] === shape[0] ? count : undefined);
  });
  const result = steps[node.primitive.name as StepName](...values);
  const reached = broadcastShapes(
    node.primitive.name,
    operands.map((operand) => operand.shape),
  );
  const value = sameShape(reached, shape)
    ? result
    : operation('Expand', [result, integers(permute(shape, axes))]);
  return { value, shape, axes, count };
};
