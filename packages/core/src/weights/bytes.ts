// What the readers of weight files share: opening one, reading a range of it, and the errors for a damaged one.
import { type FileHandle, open } from 'node:fs/promises';
import { z } from 'zod';
import { readFailure } from '../files/failure.ts';
import { parseOptions } from '../options.ts';

const maxBytesARead = 2 ** 30;

/** Messages quote a path whole, so a file's contents in its place are refused first. */
const pathSchema = z.object({ path: z.union([z.string().max(4096), z.instanceof(URL)]) });

export const damaged = (problem: string): Error => new Error(`${problem}. Download or save it again.`);

export const truncated = (size: number, needed: number): Error =>
  damaged(`it is truncated, with ${size} bytes where at least ${needed} are needed`);

export async function readBytes(file: FileHandle, position: number, length: number): Promise<ArrayBuffer> {
  const bytes = new Uint8Array(length);
  for (let filled = 0; filled < length; ) {
    const { bytesRead } = await file.read(
      bytes,
      filled,
      Math.min(length - filled, maxBytesARead),
      position + filled,
    );
    if (bytesRead === 0) throw truncated(position + filled, position + length);
    filled += bytesRead;
  }
  return bytes.buffer;
}

/** Any failure of `read` becomes an error that names the file. */
export async function withFile<Result>(
  path: string,
  read: (file: FileHandle) => Promise<Result>,
): Promise<Result> {
  parseOptions(pathSchema, { path }, 'Cannot read weights');
  try {
    const file = await open(path);
    return await read(file).finally(() => file.close());
  } catch (cause) {
    throw readFailure(`weights ${path}`, cause);
  }
}
