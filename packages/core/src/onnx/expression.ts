// An ONNX graph as values that point at their operands. Only what an output needs reaches the file.
import { hash } from 'node:crypto';
import type { DType, TypedArray } from '@det/native';
import type { Shape } from '../graph/shape.ts';

export type ElementType = DType | 'f16' | 'f64' | 'i8' | 'i64' | 'bool';

/** `TensorProto.DataType` of onnx.proto. */
export const typeCodes: Record<ElementType, number> = {
  f32: 1,
  u8: 2,
  i8: 3,
  i32: 6,
  i64: 7,
  bool: 9,
  f16: 10,
  f64: 11,
};

/** An extent that is known only at run time has a name. */
export interface ValueType {
  readonly type: ElementType;
  readonly shape: readonly (number | string)[];
}

export interface Input extends ValueType {
  readonly kind: 'input';
  readonly name: string;
}

export interface Constant {
  readonly kind: 'constant';
  readonly type: ElementType;
  readonly shape: Shape;
  /** A typed array must be of `type`. The values of f16 are its bits. */
  values: readonly number[] | TypedArray | Int8Array | Uint16Array;
  /** Whether it comes from a network's variables. */
  readonly isWeight?: boolean;
}

/** A plain number is an integer. */
export type Attribute = number | readonly number[] | string | { float: number };

export interface Operation {
  readonly kind: 'operation';
  /** Grows with every operation. */
  readonly id: number;
  /** The name of an operator of the standard set. */
  readonly operator: string;
  /** Those of an `If` are its condition, and the results of its two branches. */
  inputs: readonly (Expression | undefined)[];
  readonly attributes: Readonly<Record<string, Attribute>>;
  /** Shared by the operations of one branch of an `If`. Those of the main graph have none. */
  readonly branch?: object;
}

export type Expression = Input | Constant | Operation;

let created = 0;

/** The value of a `TopK` is its indices. */
export function operation(
  operator: string,
  inputs: Operation['inputs'],
  attributes: Operation['attributes'] = {},
): Operation {
  return { kind: 'operation', id: ++created, operator, inputs, attributes };
}

export function constant(
  type: ElementType,
  values: readonly number[],
  shape: Shape = [values.length],
): Constant {
  return { kind: 'constant', type, shape, values };
}

export const scalar = (type: ElementType, value: number): Constant => constant(type, [value], []);

/** A shape, axes or positions, as operators take them. */
export const integers = (values: readonly number[]): Constant => constant('i64', values);

export const cast = (value: Expression, type: ElementType): Operation =>
  operation('Cast', [value], { to: typeCodes[type] });

export const reshape = (value: Expression, shape: Shape): Operation =>
  operation('Reshape', [value, integers(shape)]);

export const filled = (type: ElementType, shape: Shape, value: number): Operation =>
  operation('Expand', [scalar(type, value), integers(shape)]);

/** 0, 1, … up to the i64 scalar `end`. */
export const range = (end: Expression): Operation =>
  operation('Range', [scalar('i64', 0), end, scalar('i64', 1)]);

/** The positions at which a list is not 0, as a list of i64. */
export const placesOf = (list: Expression): Operation =>
  operation('Squeeze', [operation('NonZero', [list]), integers([0])]);

/** Fills `value`, whose extent along `axis` is the i64 [1] `extent`, up to `shape`. */
export function padTo(
  value: Expression,
  shape: Shape,
  { axis, extent, fill }: { axis: number; extent: Expression; fill?: Constant },
): Operation {
  const isEnd = integers([...shape.map(() => 0), ...shape.map((_, at) => Number(at === axis))]);
  const pads = operation('Mul', [isEnd, operation('Sub', [integers([shape[axis]]), extent])]);
  // The reshape tells a runtime the shape, which it cannot infer from computed padding.
  return reshape(operation('Pad', fill ? [value, pads, fill] : [value, pads]), shape);
}

const arrayTypes = {
  f16: Uint16Array,
  f32: Float32Array,
  f64: Float64Array,
  i8: Int8Array,
  i32: Int32Array,
  u8: Uint8Array,
  bool: Uint8Array,
};

/** In the processor's byte order, which is ONNX's little-endian one wherever det runs. */
export function rawBytes({ type, values }: Constant): Uint8Array {
  const convert = () => (type === 'i64' ? BigInt64Array.from(values, BigInt) : new arrayTypes[type](values));
  const { buffer, byteOffset, byteLength } = ArrayBuffer.isView(values) ? values : convert();
  return new Uint8Array(buffer, byteOffset, byteLength);
}

const contentKeys = new WeakMap<Constant, string>();

/** Equal for constants of the same type, shape and values. */
export function contentOf(value: Constant): string {
  let key = contentKeys.get(value);
  if (!key) {
    const { type, shape, values } = value;
    key = `${type}[${shape}]${values.length > 16 ? hash('sha256', rawBytes(value)) : values.join()}`;
    contentKeys.set(value, key);
  }
  return key;
}

/** All that `roots` need, each after its operands. A network is too deep for recursion. */
export function expressionsOf(roots: readonly Expression[]): Expression[] {
  const [opened, ordered] = [new Set<Expression>(), new Set<Expression>()];
  const stack = roots.toReversed();
  for (let value = stack.at(-1); value; value = stack.at(-1)) {
    if (value.kind === 'operation' && !opened.has(value)) {
      opened.add(value);
      for (const input of value.inputs.toReversed()) if (input) stack.push(input);
    } else {
      ordered.add(value);
      stack.pop();
    }
  }
  return [...ordered];
}
