import type { DType, TypedArray } from '@det/native';

/** A tensor's values in row-major order. `data.length` is the product of `shape`. */
export interface StoredTensor {
  dtype: DType;
  shape: number[];
  data: TypedArray;
}

/** What can be written: also the narrow integers, which are read back as `i32`. */
export type WritableTensor =
  StoredTensor | { dtype: 'i8' | 'i16'; shape: number[]; data: Int8Array | Int16Array };

interface FileDtype {
  /** Bytes an element in the file. */
  size: number;
  dtype: DType;
  decode(buffer: ArrayBuffer, name: string): TypedArray;
}

function halfToFloat(bits: number): number {
  const sign = bits & 0x8000 ? -1 : 1;
  const exponent = (bits >> 10) & 0x1f;
  const fraction = (bits & 0x3ff) / 1024;
  if (exponent === 0x1f) return fraction === 0 ? sign * Infinity : NaN;
  return sign * (exponent === 0 ? fraction * 2 ** -14 : (1 + fraction) * 2 ** (exponent - 15));
}

let halfTable: Float32Array | undefined;

function decodeHalves(buffer: ArrayBuffer): Float32Array {
  halfTable ??= new Float32Array(0x10000).map((_, bits) => halfToFloat(bits));
  const halves = new Uint16Array(buffer);
  const floats = new Float32Array(halves.length);
  for (let i = 0; i < halves.length; i++) floats[i] = halfTable[halves[i]];
  return floats;
}

/** A bfloat16 is the upper half of a float32. */
function decodeBfloats(buffer: ArrayBuffer): Float32Array {
  const words = new Uint32Array(new Uint16Array(buffer));
  for (let i = 0; i < words.length; i++) words[i] <<= 16;
  return new Float32Array(words.buffer);
}

function decodeLongs(buffer: ArrayBuffer, name: string): Int32Array {
  return Int32Array.from(new BigInt64Array(buffer), (value) => {
    if (BigInt.asIntN(32, value) === value) return Number(value);
    throw new Error(`tensor ${name} holds ${value}, which does not fit 32 bits. Save the file without it.`);
  });
}

/** How each element type of the file format is read. */
export const fileDtypes = new Map<string, FileDtype>([
  ['F64', { size: 8, dtype: 'f32', decode: (buffer) => new Float32Array(new Float64Array(buffer)) }],
  ['F32', { size: 4, dtype: 'f32', decode: (buffer) => new Float32Array(buffer) }],
  ['F16', { size: 2, dtype: 'f32', decode: decodeHalves }],
  ['BF16', { size: 2, dtype: 'f32', decode: decodeBfloats }],
  ['I64', { size: 8, dtype: 'i32', decode: decodeLongs }],
  ['I32', { size: 4, dtype: 'i32', decode: (buffer) => new Int32Array(buffer) }],
  ['I16', { size: 2, dtype: 'i32', decode: (buffer) => new Int32Array(new Int16Array(buffer)) }],
  ['I8', { size: 1, dtype: 'i32', decode: (buffer) => new Int32Array(new Int8Array(buffer)) }],
  ['U8', { size: 1, dtype: 'u8', decode: (buffer) => new Uint8Array(buffer) }],
  ['BOOL', { size: 1, dtype: 'u8', decode: (buffer) => new Uint8Array(buffer) }],
]);
