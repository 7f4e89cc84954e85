import type { DType, TypedArray } from '@det/native';
import type { Primitive } from './primitive.ts';
import { checkShape, formatShape, type Shape, sizeOf } from './shape.ts';
import { Storage } from './storage.ts';
import { Tensor } from './tensor.ts';

/** Data enters a graph as a number, as an argument of the program, from memory of its own, or as a formula's stand-in. */
export type Source = Primitive & { kind: 'source' } & (
    | { name: 'number'; value: number }
    | { name: 'argument'; position: number; ragged: boolean }
    | { name: 'stored'; storage: Storage }
    | { name: 'formula' }
  );

export const sourceOf = (node: Tensor): Source | undefined =>
  node.primitive.kind === 'source' ? (node.primitive as Source) : undefined;

export function storageOf(node: Tensor): Storage | undefined {
  const source = sourceOf(node);
  return source?.name === 'stored' ? source.storage : undefined;
}

export const storedIn = (storage: Storage): Source => ({ kind: 'source', name: 'stored', storage });

export function dtypeOf(data: TypedArray): DType {
  if (data instanceof Float32Array) return 'f32';
  if (data instanceof Int32Array) return 'i32';
  if (data instanceof Uint8Array) return 'u8';
  throw new Error('tensor: the data must be a Float32Array, an Int32Array or a Uint8Array');
}

export function checkLength(op: string, data: ArrayLike<number>, shape: Shape): void {
  if (data.length !== sizeOf(checkShape(op, shape))) {
    throw new Error(
      `${op}: shape ${formatShape(shape)} needs ${sizeOf(shape)} values, but got ${data.length}`,
    );
  }
}

/** A constant that holds a copy of `values`. Plain numbers become f32. */
export function tensor(values: TypedArray | readonly number[], shape: Shape = [values.length]): Tensor {
  const given = Array.isArray(values) ? Float32Array.from(values) : (values as TypedArray);
  const dtype = dtypeOf(given);
  // A Buffer's own `slice` makes no copy.
  const data = dtype === 'u8' ? new Uint8Array(given) : given.slice();
  checkLength('tensor', data, shape);
  return new Tensor(storedIn(new Storage(data.byteLength, () => data)), [], shape, dtype);
}

/** One number in every position. It takes no memory. */
export function full(shape: Shape, value: number, dtype: DType = 'f32'): Tensor {
  if (typeof value !== 'number' || (dtype !== 'f32' && value !== (value | 0))) {
    throw new Error(`full: ${value} is not a value of type ${dtype}`);
  }
  const source: Source = { kind: 'source', name: 'number', value };
  return new Tensor(source, [], [], dtype).broadcastTo(shape);
}

/** 0, 1, … up to `count`, as i32. */
export function arange(count: number): Tensor {
  const values = new Int32Array(checkShape('arange', [count])[0]);
  for (let index = 0; index < count; index++) values[index] = index;
  return tensor(values);
}

export function argument(
  position: number,
  { shape, dtype, ragged }: { shape: Shape; dtype: DType; ragged: boolean },
): Tensor {
  const source: Source = { kind: 'source', name: 'argument', position, ragged };
  return new Tensor(source, [], shape, dtype);
}
