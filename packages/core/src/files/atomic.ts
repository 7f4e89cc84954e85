import { randomUUID } from 'node:crypto';
import { chmodSync, chownSync, mkdirSync, rmSync, type Stats, statSync, writeFileSync } from 'node:fs';
import { open, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { DetError } from '../errors/error.ts';
import { writeFailure } from './failure.ts';
import { makeFolder } from './folder.ts';
import { withCleanUpAtExit } from './process-end.ts';
import { renameOver } from './rename.ts';

/** Makes a file or a folder survive a power cut. */
async function sync(path: string): Promise<void> {
  // Windows flushes only what is open for writing.
  const handle = await open(path, process.platform === 'win32' ? 'r+' : 'r');
  await handle.sync().finally(() => handle.close());
}

/** Runs `task` with a new hidden path in `folder`. What is left there goes, however the task or the process ends. */
async function withPartial<Result>(
  folder: string,
  task: (partial: string) => Promise<Result>,
): Promise<Result> {
  makeFolder(folder);
  const partial = join(folder, `.${randomUUID()}.partial`);
  const remove = () => rmSync(partial, { recursive: true, force: true, maxRetries: 3 });
  return withCleanUpAtExit(remove, () => task(partial).finally(remove));
}

/** Runs `task` with a private, hidden folder in `folder`, which is created. What the task leaves in it is removed. */
export const withStagingFolder = <Result>(
  folder: string,
  task: (staging: string) => Promise<Result>,
): Promise<Result> =>
  withPartial(folder, (staging) => {
    mkdirSync(staging, { mode: 0o700 });
    return task(staging);
  }).catch((cause) => Promise.reject(writeFailure(folder, cause)));

/** Opens `path` to those who could use the file `old`, and to nobody else. */
export function inheritAccess(path: string, old: Stats): void {
  // Only root may give a file away, and only a member may give it to a group.
  for (const owner of [old.uid, -1]) {
    try {
      chownSync(path, owner, old.gid);
      break;
    } catch {}
  }
  chmodSync(path, statSync(path).gid === old.gid ? old.mode : old.mode & ~0o070);
}

/** A file's facts, or nothing if `path` is free. A rename would also take the place of a pipe or, for root, of /dev/null. */
export async function replaceableFile(path: string): Promise<Stats | undefined> {
  const old = await stat(path).catch(() => undefined);
  if (!old || old.isFile()) return old;
  const kind = old.isDirectory() ? 'a folder' : 'a pipe or a device';
  throw new DetError('cannot-write', `Cannot write ${path}: it is ${kind}. Give the path of a file.`);
}

/**
 * Has `write` fill an empty, hidden file in `path`'s folder, which is created, and then moves it to `path`. Whatever
 * happens, `path` holds either its old contents or all of the new ones, and keeps its permissions. An error of
 * `write`'s own is passed on as it is.
 */
export async function replaceAtomically(
  path: string,
  write: (partial: string) => Promise<void>,
): Promise<void> {
  const old = await replaceableFile(path);
  const folder = dirname(path);
  try {
    await withPartial(folder, async (partial) => {
      writeFileSync(partial, '', { flag: 'wx', mode: old ? 0o600 : 0o666 });
      await write(partial);
      await sync(partial);
      if (old) inheritAccess(partial, old);
      await renameOver(partial, path);
    });
    // This makes the rename last. Windows has no such call.
    if (process.platform !== 'win32') await sync(folder);
  } catch (cause) {
    throw writeFailure(path, cause);
  }
}

/** Streams `chunks` to `path`, as `replaceAtomically` does. An error thrown by `chunks` abandons the write. */
export const writeFileAtomically = (
  path: string,
  chunks: Iterable<Uint8Array> | AsyncIterable<Uint8Array>,
): Promise<void> => replaceAtomically(path, (partial) => writeFile(partial, chunks, { flag: 'r+' }));
