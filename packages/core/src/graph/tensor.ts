import type { Attributes, DType, TypedArray } from '@det/native';
import * as elementwise from './elementwise.ts';
import * as layout from './layout.ts';
import type { Primitive } from './primitive.ts';
import * as reduction from './reduction.ts';
import { formatShape, type Shape, sizeOf } from './shape.ts';

/** A number takes the type of the tensor that it meets. */
export type Value = Tensor | number;

let evaluate: (tensor: Tensor) => Promise<TypedArray>;

/** The compiler, which is built on graphs, gives `Tensor.data` its way to run one. */
export function evaluateWith(evaluator: typeof evaluate): void {
  evaluate = evaluator;
}

let created = 0;
const noAttributes: Attributes = {};

/**
 * An immutable node of a graph. Building one computes nothing: `compile` turns a function of tensors into a
 * native program, and `data` runs just what one tensor needs. Arithmetic broadcasts as in NumPy, and
 * comparisons give 1 or 0 in f32.
 */
export class Tensor {
  /** Grows with every node, so it orders a graph as its author wrote it. */
  readonly id: number = created++;
  readonly size: number;
  /** @internal The last walk of `nodesOf` that reached it, which is much quicker to keep here than in a set. */
  lastWalk = 0;

  constructor(
    readonly primitive: Primitive,
    readonly inputs: readonly (Tensor | undefined)[],
    readonly shape: Shape,
    readonly dtype: DType = 'f32',
    readonly attributes: Attributes = noAttributes,
  ) {
    this.size = sizeOf(shape);
  }

  /** An input that the primitive always has. */
  input(index: number): Tensor {
    return this.inputs[index] as Tensor;
  }

  /** The same operation on other inputs. */
  withInputs(inputs: readonly (Tensor | undefined)[], attributes: Attributes = this.attributes): Tensor {
    return new Tensor(this.primitive, inputs, this.shape, this.dtype, attributes);
  }

  /** Computes the values, in row-major order and in true float32. */
  async data(): Promise<TypedArray> {
    return evaluate(this);
  }

  toString(): string {
    return `${this.dtype}${formatShape(this.shape)}`;
  }

  add(other: Value): Tensor {
    return elementwise.arithmetic('add', this, other);
  }
  sub(other: Value): Tensor {
    return elementwise.arithmetic('sub', this, other);
  }
  mul(other: Value): Tensor {
    return elementwise.arithmetic('mul', this, other);
  }
  /** Integers round down, and need a positive divisor. */
  div(other: Value): Tensor {
    return elementwise.arithmetic('div', this, other);
  }
  neg(): Tensor {
    return this.mul(-1);
  }
  square(): Tensor {
    return this.mul(this);
  }
  minimum(other: Value): Tensor {
    return elementwise.step('minimum', this, other);
  }
  maximum(other: Value): Tensor {
    return elementwise.step('maximum', this, other);
  }
  clamp(low: Value, high: Value): Tensor {
    return this.maximum(low).minimum(high);
  }
  abs(): Tensor {
    return elementwise.step('abs', this);
  }
  exp(): Tensor {
    return elementwise.step('exp', this);
  }
  log(): Tensor {
    return elementwise.step('log', this);
  }
  sqrt(): Tensor {
    return elementwise.step('sqrt', this);
  }
  /** sin(2π x) */
  sinTurns(): Tensor {
    return elementwise.step('sinTurns', this);
  }
  floor(): Tensor {
    return elementwise.step('floor', this);
  }
  relu(): Tensor {
    return elementwise.step('relu', this);
  }
  sigmoid(): Tensor {
    return elementwise.step('sigmoid', this);
  }
  /** ln(1 + eˣ) */
  softplus(): Tensor {
    return elementwise.step('softplus', this);
  }
  equal(other: Value): Tensor {
    return elementwise.compare('equal', this, other);
  }
  less(other: Value): Tensor {
    return elementwise.compare('less', this, other);
  }
  lessEqual(other: Value): Tensor {
    return elementwise.compare('lessEqual', this, other);
  }
  greater(other: Value): Tensor {
    return elementwise.compare('less', other, this);
  }
  greaterEqual(other: Value): Tensor {
    return elementwise.compare('lessEqual', other, this);
  }
  /** Floats become integers by truncation. */
  cast(dtype: 'f32' | 'i32'): Tensor {
    return elementwise.cast(this, dtype);
  }

  /** One extent may be −1, to take up the rest. */
  reshape(shape: Shape): Tensor {
    return layout.reshape(this, shape);
  }
  /** Adds an axis of extent 1, which will be at `axis`. */
  unsqueeze(axis: number): Tensor {
    return layout.unsqueeze(this, axis);
  }
  /** The positions from `start` up to `end` along one axis. */
  slice(axis: number, start: number, end: number): Tensor {
    return layout.slice(this, axis, start, end);
  }
  /** Axis `i` of the result is axis `axes[i]` of this tensor. */
  transpose(axes: readonly number[]): Tensor {
    return layout.transpose(this, axes);
  }
  broadcastTo(shape: Shape): Tensor {
    return layout.broadcastTo(this, shape);
  }
  /** The same values, through which no gradient flows. */
  detach(): Tensor {
    return layout.detach(this);
  }

  /** Reductions cover every axis unless some are named. */
  sum(axes?: reduction.Axes, options?: reduction.ReduceOptions): Tensor {
    return reduction.reduce('sum', this, axes, options);
  }
  max(axes?: reduction.Axes, options?: reduction.ReduceOptions): Tensor {
    return reduction.reduce('max', this, axes, options);
  }
  mean(axes?: reduction.Axes, options?: reduction.ReduceOptions): Tensor {
    const sum = this.sum(axes, options);
    return sum.div(this.size / sum.size);
  }
}

/** `{ ...attributes, ...more }`. V8 gives each such literal a class of its own, which slows all code that reads it. */
export const extended = (attributes: Attributes, more: Attributes): Attributes =>
  Object.assign({}, attributes, more);

/** Throws unless `tensor` has this type and shape. An extent of −1 matches any. */
export function expectTensor(op: string, name: string, tensor: Tensor, dtype: DType, shape: Shape): Shape {
  const fits =
    tensor?.dtype === dtype &&
    tensor.shape.length === shape.length &&
    shape.every((extent, axis) => extent === -1 || extent === tensor.shape[axis]);
  if (!fits) {
    throw new Error(
      `${op}: ${name} must be ${dtype}${formatShape(shape).replaceAll('-1', '*')}, but is ${tensor}`,
    );
  }
  return tensor.shape;
}
