import { realpathSync } from 'node:fs';
import { basename, dirname, extname, join, resolve } from 'node:path';

export interface Source {
  file: string;
  /** The path under the folder that the user named, or the name of a file that they named. */
  name: string;
}

const keptExtension = /^\.(png|jpe?g|webp|avif|tiff?)$/i;

function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    // What does not exist yet is known by the folder that it would be in.
    const folder = dirname(resolve(path));
    return folder === resolve(path) ? folder : join(realPath(folder), basename(path));
  }
}

/** Equal for two paths that are one file on some file system, through links, case or Unicode's forms. */
const identity = (path: string): string => realPath(path).normalize().toLowerCase();

/**
 * Where each source's drawing goes under `folder`. It keeps the source's name, adds `.png` to an extension that
 * is not written, and adds `-2`, `-3` and so on where the path is an input's or an earlier drawing's.
 */
export function drawingPaths(sources: readonly Source[], folder: string): string[] {
  const taken = new Set(sources.map(({ file }) => identity(file)));
  const copies = new Map<string, number>();
  return sources.map(({ name }) => {
    const wanted = join(folder, keptExtension.test(extname(name)) ? name : `${name}.png`);
    const extension = extname(wanted);
    for (let copy = (copies.get(wanted) ?? 0) + 1; ; copy++) {
      const path = copy === 1 ? wanted : `${wanted.slice(0, -extension.length)}-${copy}${extension}`;
      const key = identity(path);
      if (taken.has(key)) continue;
      taken.add(key);
      copies.set(wanted, copy);
      return path;
    }
  });
}

/** Whether `path` is `folder` or lies in it, through links too. */
export const liesIn = (path: string, folder: string): boolean =>
  join(realPath(path), '/').startsWith(join(realPath(folder), '/'));
