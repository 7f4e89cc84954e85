import { closeSync, fstatSync, openSync, readSync } from 'node:fs';

/** Up to `length` bytes from `offset`. They last until the next call. */
export type Reader = (offset: number, length: number) => Buffer;

/** The same memory as a `Buffer`. */
export const asBuffer = ({ buffer, byteOffset, byteLength }: ArrayBufferView): Buffer =>
  Buffer.from(buffer, byteOffset, byteLength);

export function bytesReader(bytes: Uint8Array): Reader {
  const buffer = asBuffer(bytes);
  return (offset, length) => buffer.subarray(offset, offset + length);
}

/** Holds a JPEG's longest segment. */
const window = Buffer.alloc(2 ** 16);
const leastRead = 4096;

function fileReader(descriptor: number): Reader {
  let [start, end] = [0, 0];
  return (offset, length) => {
    if (offset < start || offset + length > end) {
      start = offset;
      end = offset + readSync(descriptor, window, 0, Math.max(length, leastRead), offset);
    }
    return window.subarray(offset - start, Math.min(offset + length, end) - start);
  };
}

/** What `parse` makes of a file, or nothing if either fails. `sizeOf` gives the file's length. */
export function peekAtFile<Result>(
  path: string,
  parse: (read: Reader, sizeOf: () => number) => Result,
): Result | undefined {
  try {
    const descriptor = openSync(path, 'r');
    try {
      return parse(fileReader(descriptor), () => fstatSync(descriptor).size);
    } finally {
      closeSync(descriptor);
    }
  } catch {
    return undefined;
  }
}
