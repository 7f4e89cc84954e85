import { randomUUID } from 'node:crypto';
import { mkdir, open, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';

/** Makes a rename in `folder` survive a power cut. Windows has no such call. */
async function syncFolder(folder: string): Promise<void> {
  if (process.platform === 'win32') return;
  const handle = await open(folder);
  await handle.sync().finally(() => handle.close());
}

/**
 * Streams `chunks` to `path`, creating its folder. Whatever happens, `path` holds either its old contents
 * or all of the new ones. An error thrown by `chunks` abandons the write and is passed on as it is.
 */
export async function writeFileAtomically(
  path: string,
  chunks: Iterable<Uint8Array> | AsyncIterable<Uint8Array>,
): Promise<void> {
  const folder = dirname(path);
  const partial = join(folder, `.${randomUUID()}.partial`);
  try {
    await mkdir(folder, { recursive: true });
    try {
      await writeFile(partial, chunks, { flush: true });
      await rename(partial, path);
    } finally {
      await rm(partial, { force: true });
    }
    await syncFolder(folder);
  } catch (cause) {
    if (!(cause instanceof Error && 'syscall' in cause)) throw cause;
    throw new Error(
      `Cannot write ${path}: ${cause.message}. Check the path, its permissions and the free space.`,
      {
        cause,
      },
    );
  }
}
