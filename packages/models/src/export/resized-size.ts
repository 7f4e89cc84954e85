// `resizedSize` in integers. It works in float64, where a side that should be whole may fall just short and then loses
// a pixel. onnxruntime-web's WebGPU build has no float64, so that rounding is worked out here. For sides under 32,768
// every value fits 32 bits, which is all that some runtimes keep of an i64. OpenVINO keeps 24, which serve up to 4,096.
import { type Expression, integers, operation, reshape, scalar } from '@det/core/onnx';
import type { Preprocessing } from '../network/preprocessing.ts';

/** An i64. */
type Whole = Expression | number;

const apply =
  (operator: string) =>
  (...operands: Whole[]): Expression =>
    operation(
      operator,
      operands.map((operand) => (typeof operand === 'number' ? scalar('i64', operand) : operand)),
    );

const [add, subtract, multiply, divide, remainder] = ['Add', 'Sub', 'Mul', 'Div', 'Mod'].map(apply);
const [smaller, larger, largest, smallest] = ['Min', 'Max', 'ReduceMax', 'ReduceMin'].map(apply);

/** 1 where `a` is above `b`, and otherwise 0. */
const isAbove = (a: Whole, b: Whole): Expression => apply('Where')(apply('Less')(b, a), 1, 0);

const powers = integers(Array.from({ length: 31 }, (_, exponent) => 2 ** exponent));

/** The largest power of two that is not above each of a list, or 1. */
function powerBelow(list: Expression): Expression {
  const fitting = multiply(powers, smaller(divide(reshape(list, [-1, 1]), powers), 1));
  return larger(operation('ReduceMax', [fitting, integers([1])], { keepdims: 0 }), 1);
}

/** The smallest power of two that is not below each of a list. */
const powerAbove = (list: Expression): Expression => powerBelow(subtract(multiply(list, 2), 1));

/** `Math.floor(side * (to / from))` for each of `sides`. `to` and `from` are lists of one. */
function scaleSides(sides: Expression, to: Expression, from: Expression): Expression {
  const products = multiply(sides, to);
  const exact = divide(products, from);
  // The scale's significand is above / below, from 1 to 2. Its 52 binary places leave `rest`.
  const below = multiply(from, powerBelow(divide(to, from)));
  const above = multiply(to, powerAbove(add(divide(subtract(below, 1), to), 1)));
  const times = (a: Whole, b: Whole): Expression => remainder(multiply(a, b), below);
  const square = (value: Expression): Expression => times(value, value);
  const rest = times(subtract(above, below), square(square(remainder(2 ** 13, below))));
  const roundsDown = isAbove(below, multiply(rest, 2));
  // The scale then lacks rest / (above × 2^52) of itself. Half the gap under `exact` is its power / 2^54.
  const staysShort = isAbove(multiply(exact, rest), divide(multiply(powerAbove(exact), above), 4));
  const isWhole = isAbove(1, remainder(products, from));
  return subtract(exact, multiply(isWhole, multiply(roundsDown, staysShort)));
}

/** The size on the canvas of an image that keeps its shape. Both sizes are i64 [2]. */
export function fitInside(original: Expression, { size, shorterSide = size }: Preprocessing): Expression {
  const byLonger = scaleSides(original, integers([size]), largest(original));
  if (shorterSide >= size) return larger(byLonger, 1);
  return larger(smaller(byLonger, scaleSides(original, integers([shorterSide]), smallest(original))), 1);
}
