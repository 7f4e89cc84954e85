import { accessSync, constants, existsSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';

/**
 * The folders that must be made for `folder` to exist, outermost first. Nothing is made.
 *
 * @throws The file system's error, unless the nearest one that exists can be written in.
 */
export function foldersToMake(folder: string): string[] {
  const missing: string[] = [];
  let nearest = folder;
  for (; !existsSync(nearest) && nearest !== dirname(nearest); nearest = dirname(nearest))
    missing.unshift(nearest);
  // With the slash, a file fails too.
  accessSync(`${nearest}/`, constants.W_OK);
  return missing;
}

/**
 * Makes a folder to write in, with its parents, or throws the file system's error. Node's recursive `mkdir` tries for
 * ever where a file system answers ENOENT under a parent that exists, as /proc does.
 */
export function makeFolder(folder: string): void {
  for (const path of foldersToMake(folder)) {
    try {
      mkdirSync(path);
    } catch (error) {
      // Another process may have been quicker.
      if (!existsSync(path)) throw error;
    }
  }
}
