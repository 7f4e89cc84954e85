// A safetensors file is a little-endian 64-bit length, a JSON header of that length, and the tensors' bytes.

import type { FileHandle } from 'node:fs/promises';
import { z } from 'zod';
import { DetError } from '../errors/error.ts';
import { writeFileAtomically } from '../files/atomic.ts';
import { sizeOf } from '../graph/shape.ts';
import { damaged, readBytes, truncated, withFile } from './bytes.ts';
import { fileDtypes, type StoredTensor, type WritableTensor } from './dtypes.ts';

export interface Safetensors {
  tensors: Map<string, StoredTensor>;
  metadata: Record<string, string>;
}

const lengthBytes = 8;
const maxHeaderBytes = 100_000_000;
const metadataKey = '__metadata__';

const count = z.int().nonnegative();
const entrySchema = z.object({
  dtype: z.string(),
  shape: z.array(count),
  data_offsets: z.tuple([count, count]),
});
const metadataSchema = z.record(z.string(), z.string()).nullish();
const arrayNames = {
  f32: 'Float32Array',
  i32: 'Int32Array',
  i16: 'Int16Array',
  i8: 'Int8Array',
  u8: 'Uint8Array',
};

function foreignFile(start: string): Error {
  if (/^(\xef\xbb\xbf)?\s*</.test(start)) return damaged('it is an HTML page, not a safetensors file');
  if (start.startsWith('version ')) return new Error('it is a Git LFS pointer. Run `git lfs pull`.');
  if (start.startsWith('PK') || start.startsWith('\x80')) {
    return new Error('it is a zip or a pickle, as PyTorch saves, not a safetensors file. Convert it first.');
  }
  return new Error('it is not a safetensors file. Check the path.');
}

function parseEntry(name: string, value: unknown) {
  const entry = entrySchema.safeParse(value).data;
  if (!entry) throw damaged(`the header's entry for tensor ${name} is malformed`);
  const type = fileDtypes.get(entry.dtype);
  if (!type) {
    const known = [...fileDtypes.keys()].join(', ');
    throw new Error(`tensor ${name} has the type ${entry.dtype}. Save it as one of ${known}.`);
  }
  const {
    shape,
    data_offsets: [begin, end],
  } = entry;
  if (end - begin !== sizeOf(shape) * type.size) {
    throw damaged(`tensor ${name} has ${end - begin} bytes, which does not fit ${entry.dtype} [${shape}]`);
  }
  return { name, type, shape, begin, end };
}

function parseHeader(json: ArrayBuffer): Record<string, unknown> {
  try {
    return JSON.parse(Buffer.from(json).toString());
  } catch {
    throw damaged('its header is not valid JSON');
  }
}

/** Reads the header and checks it against the file's size, so that nothing is allocated on its word alone. */
async function readHeader(file: FileHandle) {
  const { size } = await file.stat();
  const start = Buffer.from(await readBytes(file, 0, lengthBytes + 1));
  const headerBytes = Number(start.readBigUInt64LE());
  const startText = start.toString('latin1');
  if (headerBytes > maxHeaderBytes || !startText.endsWith('{')) throw foreignFile(startText);
  const dataStart = lengthBytes + headerBytes;
  if (dataStart > size) throw truncated(size, dataStart);

  const { [metadataKey]: stored, ...rest } = parseHeader(await readBytes(file, lengthBytes, headerBytes));
  const metadata = metadataSchema.safeParse(stored);
  if (!metadata.success) throw damaged('its metadata is not a map of strings');
  const entries = Object.entries(rest).map(([name, value]) => parseEntry(name, value));
  let covered = 0;
  for (const { name, begin, end } of entries.toSorted((a, b) => a.begin - b.begin || a.end - b.end)) {
    if (begin !== covered) throw damaged(`tensor ${name} does not start where the one before it ends`);
    covered = end;
  }
  if (dataStart + covered > size) throw truncated(size, dataStart + covered);
  if (dataStart + covered < size) throw damaged('it has stray bytes after its last tensor');
  return { entries, dataStart, metadata: metadata.data ?? {} };
}

/**
 * Reads a whole safetensors file, each tensor straight into a buffer of its own. F16, BF16 and F64 become
 * `f32`, I64, I16 and I8 become `i32`, and BOOL becomes `u8`.
 */
export function readSafetensors(path: string): Promise<Safetensors> {
  return withFile(path, async (file) => {
    const { entries, dataStart, metadata } = await readHeader(file);
    const tensors = entries.map(
      async ({ name, type, shape, begin, end }): Promise<[string, StoredTensor]> => {
        const data = type.decode(await readBytes(file, dataStart + begin, end - begin), name);
        return [name, { dtype: type.dtype, shape, data }];
      },
    );
    return { tensors: new Map(await Promise.all(tensors)), metadata };
  });
}

/** Reads only the header's metadata. A truncated file is still noticed, by its size. */
export function readSafetensorsMetadata(path: string): Promise<Record<string, string>> {
  return withFile(path, async (file) => (await readHeader(file)).metadata);
}

export function readSafetensorsNames(path: string): Promise<string[]> {
  return withFile(path, async (file) => (await readHeader(file)).entries.map(({ name }) => name));
}

/**
 * Writes a safetensors file, creating its folder. A crash or a full disk leaves the old file whole. The
 * arrays are written in place, not copied: leave them unchanged until the promise settles.
 */
export async function writeSafetensors(
  path: string,
  tensors: ReadonlyMap<string, WritableTensor>,
  metadata: Record<string, string> = {},
): Promise<void> {
  // Wider elements go first, which keeps every tensor aligned for readers that map the file.
  const ordered = [...tensors].sort(([, a], [, b]) => b.data.BYTES_PER_ELEMENT - a.data.BYTES_PER_ELEMENT);
  let offset = 0;
  const entries = ordered.map(([name, { dtype, shape, data }]) => {
    const expected = `${arrayNames[dtype]}(${sizeOf(shape)})`;
    const received = `${data[Symbol.toStringTag]}(${data.length})`;
    if (received !== expected) {
      throw new DetError(
        'bad-option',
        `Cannot write ${path}: expected ${expected} for tensor ${name} but received ${received}`,
      );
    }
    const begin = offset;
    offset += data.byteLength;
    return [name, { dtype: dtype.toUpperCase(), shape, data_offsets: [begin, offset] }];
  });
  const json = JSON.stringify(Object.fromEntries([[metadataKey, metadata], ...entries]));
  const header = Buffer.alloc(lengthBytes + Math.ceil(Buffer.byteLength(json) / 8) * 8, ' ');
  header.writeBigUInt64LE(BigInt(header.length - lengthBytes));
  header.write(json, lengthBytes);
  const bodies = ordered.map(([, { data }]) => new Uint8Array(data.buffer, data.byteOffset, data.byteLength));
  await writeFileAtomically(path, [header, ...bodies]);
}
