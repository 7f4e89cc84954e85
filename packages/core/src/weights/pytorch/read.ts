import type { FileHandle } from 'node:fs/promises';
import type { DType, TypedArray } from '@det/native';
import { z } from 'zod';
import { sizeOf } from '../../graph/shape.ts';
import { createArray } from '../../graph/storage.ts';
import { damaged } from '../bytes.ts';
import { fileDtypes, type StoredTensor } from '../dtypes.ts';
import type { Container } from './container.ts';
import { openLegacy } from './legacy.ts';
import { countSchema, type PickledTensor, type Storage, StorageView } from './objects.ts';
import { excerpt } from './pickle.ts';
import { findStateDict } from './state-dict.ts';
import { openZip } from './zip.ts';

/** Tensors can repeat a storage's values, and a zip can be compressed, so a small file could ask for any memory. */
const maxValuesFor = (fileBytes: number): number => 2 * fileBytes + 2 ** 22;

const maxRank = 8;
const sidesSchema = z
  .custom((sides) => Array.isArray(sides) && sides.length <= maxRank)
  .pipe(z.array(countSchema));
const tensorSchema = z.tuple([z.instanceof(StorageView), countSchema, sidesSchema, sidesSchema]);

/** Where a tensor's values lie in its storage, in elements. */
interface Layout {
  storage: Storage;
  offset: number;
  shape: number[];
  strides: number[];
}

function layoutOf(name: string, { values }: PickledTensor): Layout {
  const fields = tensorSchema.safeParse(values).data;
  if (!fields || fields[2].length !== fields[3].length) throw damaged(`tensor ${excerpt(name)} is malformed`);
  const [{ storage, start }, offset, shape, strides] = fields;
  const last = shape.reduce((at, side, axis) => at + (side - 1) * strides[axis], start + offset);
  if (sizeOf(shape) > 0 && last >= storage.length) {
    throw damaged(`tensor ${excerpt(name)} reaches past its storage`);
  }
  return { storage, offset: start + offset, shape, strides };
}

/** A tensor's values in row-major order. They are copied only if they do not already lie so. */
function gatherValues(source: TypedArray, dtype: DType, { offset, shape, strides }: Layout): TypedArray {
  const size = sizeOf(shape);
  const isInOrder = shape.every(
    (side, axis) => side === 1 || strides[axis] === sizeOf(shape.slice(axis + 1)),
  );
  if (isInOrder || size === 0) return source.subarray(offset, offset + size);
  const values = createArray(dtype, size);
  let filled = 0;
  const copy = (axis: number, from: number): void => {
    for (let index = 0, at = from; index < shape[axis]; index++, at += strides[axis]) {
      if (axis + 1 < shape.length) copy(axis + 1, at);
      else values[filled++] = source[at];
    }
  };
  copy(0, offset);
  return values;
}

/** The values of some of a file's tensors, under the same names. */
export async function readValues(
  { read }: Container,
  wanted: ReadonlyMap<string, PickledTensor>,
  fileBytes: number,
): Promise<Map<string, StoredTensor>> {
  const layouts = [...wanted].map(([name, tensor]) => ({ name, ...layoutOf(name, tensor) }));
  const storages = [...new Set(layouts.map(({ storage }) => storage))];
  const counts = [storages.map(({ length }) => length), layouts.map(({ shape }) => sizeOf(shape))];
  if (counts.some((list) => list.reduce((sum, count) => sum + count, 0) > maxValuesFor(fileBytes))) {
    throw new Error(
      `its tensors hold far more values than its ${fileBytes} bytes can. Save them again, as contiguous tensors.`,
    );
  }
  const decoded = new Map<Storage, TypedArray>();
  const tensors = new Map<string, StoredTensor>();
  for (const { name, ...layout } of layouts) {
    const { storage, shape } = layout;
    const type = fileDtypes.get(storage.type);
    if (!type) throw new Error(`tensor ${excerpt(name)} has the type ${storage.type}. Save it as float32.`);
    const source = decoded.get(storage) ?? type.decode(await read(storage), excerpt(name));
    decoded.set(storage, source);
    tensors.set(name, { dtype: type.dtype, shape, data: gatherValues(source, type.dtype, layout) });
  }
  return tensors;
}

/** The model's tensors in a file that `torch.save` wrote. Those of an optimiser beside it are not read. */
export async function readStateDict(
  path: string,
  file: FileHandle,
  format: 'zip' | 'legacy',
): Promise<Map<string, StoredTensor>> {
  const { size } = await file.stat();
  const container = await (format === 'zip' ? openZip(path) : openLegacy(file, size));
  try {
    return await readValues(container, findStateDict(container.saved), size);
  } finally {
    container.close?.();
  }
}

/** The keys of `readStateDict`, from the pickle alone. */
export async function readStateNames(
  path: string,
  file: FileHandle,
  format: 'zip' | 'legacy',
): Promise<string[]> {
  const container = await (format === 'zip' ? openZip(path) : openLegacy(file, (await file.stat()).size));
  container.close?.();
  return [...findStateDict(container.saved).keys()];
}
