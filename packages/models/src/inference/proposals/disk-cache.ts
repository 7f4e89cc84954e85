import { createHash } from 'node:crypto';
import { readdir, readFile, rm, stat, utimes } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { writeFileAtomically } from '@det/core/internal';

/** Entries are dealt into folders by their key's first byte. Each folder keeps to its share of the limit. */
const folders = 256;
/** A folder is trimmed to leave this share free, and looked at again when that much has been written to it. */
const headroom = 0.1;
const blockBytes = 4096;
const checksumBytes = 32;

const checksum = (data: Uint8Array) => createHash('sha256').update(data).digest();
const onDisk = (bytes: number) => Math.ceil(bytes / blockBytes) * blockBytes;

/** Bytes that this thread may still write to a folder before it trims it. */
const allowances = new Map<string, number>();

/** Removes the least recently used files until the rest fit in `bytes`. */
async function trim(folder: string, bytes: number): Promise<void> {
  const describe = async (name: string) => {
    const path = join(folder, name);
    // Another process may be trimming too.
    const { size, mtimeMs } = await stat(path).catch(() => ({ size: 0, mtimeMs: 0 }));
    return { path, size, mtimeMs };
  };
  const files = await Promise.all((await readdir(folder)).map(describe));
  let total = 0;
  for (const { path, size } of files.sort((a, b) => b.mtimeMs - a.mtimeMs)) {
    total += onDisk(size);
    if (total > bytes) await rm(path, { force: true });
  }
}

/** Small files under hexadecimal hashes, of about `limit` bytes in all. Several processes may share them. */
export class DiskCache {
  readonly #root: string;
  readonly #limit: number;

  constructor(root: string, limit: number) {
    this.#root = root;
    this.#limit = limit;
  }

  #path(key: string): string {
    return join(this.#root, key.slice(0, 2), key.slice(2));
  }

  /** Nothing for an entry that is missing, unreadable or damaged. */
  async read(key: string): Promise<Uint8Array | undefined> {
    const path = this.#path(key);
    const file = await readFile(path).catch(() => undefined);
    const data = file?.subarray(checksumBytes);
    if (!file || !data || !checksum(data).equals(file.subarray(0, checksumBytes))) return undefined;
    // The time marks the entry as used. A read-only cache still serves.
    await utimes(path, new Date(), new Date()).catch(() => {});
    return new Uint8Array(data);
  }

  async write(key: string, data: Uint8Array): Promise<void> {
    const path = this.#path(key);
    const folder = dirname(path);
    const share = this.#limit / folders;
    await writeFileAtomically(path, [Buffer.concat([checksum(data), data])]);
    const allowance = (allowances.get(folder) ?? 0) - onDisk(checksumBytes + data.length);
    allowances.set(folder, allowance < 0 ? share * headroom : allowance);
    if (allowance < 0) await trim(folder, share * (1 - headroom));
  }
}
