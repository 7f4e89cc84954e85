import { closeSync, openSync, rmSync, statSync } from 'node:fs';
import { dirname, extname, join } from 'node:path';
import { makeFolder } from '@det/core/internal';
import { realPath } from '../../real-path.ts';
import type { Source } from './sources.ts';

const imageFormats = { kept: /^\.(png|jpe?g|webp|avif|tiff?)$/i, usual: '.png' };
const videoFormats = { kept: /^\.(mp4|m4v|mov|mkv)$/i, usual: '.mp4' };

/** Equal for two paths that are one file on some file system, through links, case or Unicode's forms. */
const identity = (path: string): string => realPath(path).normalize().toLowerCase();

const claimed: string[] = [];

function releaseUnused(): void {
  for (const path of claimed) if (statSync(path, { throwIfNoEntry: false })?.size === 0) rmSync(path);
}

/** Makes `path` an empty file, unless the name is taken. If it is still empty when the process exits, it goes. */
function claim(path: string): boolean {
  try {
    makeFolder(dirname(path));
    closeSync(openSync(path, 'wx'));
  } catch (cause) {
    const { code, syscall } = cause as NodeJS.ErrnoException;
    if (code === 'EEXIST' && syscall === 'open') return false;
    throw new Error(`Cannot write ${path} (${code}). Choose another --out.`, { cause });
  }
  if (claimed.push(path) === 1) process.on('exit', releaseUnused);
  return true;
}

/**
 * Where each source's drawing goes under `folder`. It keeps the source's name, adds `.png` or `.mp4` to an extension
 * that is not written, and adds `-2`, `-3` and so on where the path is an input's or an earlier drawing's. A stream's
 * drawing replaces no file at all, as an earlier recording could not be made again. Its name is claimed at
 * once, so that another run cannot choose it too.
 */
export function drawingPaths(sources: readonly Source[], folder: string): string[] {
  const taken = new Set(sources.map(({ file }) => identity(file)));
  const copies = new Map<string, number>();
  function pathOf({ name, kind }: Source): string {
    const { kept, usual } = kind === 'image' ? imageFormats : videoFormats;
    const wanted = join(folder, kept.test(extname(name)) ? name : name + usual);
    const extension = extname(wanted);
    for (let copy = (copies.get(wanted) ?? 0) + 1; ; copy++) {
      const path = copy === 1 ? wanted : `${wanted.slice(0, -extension.length)}-${copy}${extension}`;
      const key = identity(path);
      if (taken.has(key) || (kind === 'stream' && !claim(path))) continue;
      taken.add(key);
      copies.set(wanted, copy);
      return path;
    }
  }
  // Streams choose last, so the others' paths are known, and can be checked, before any name is claimed.
  const fixed = sources.map((source) => (source.kind === 'stream' ? undefined : pathOf(source)));
  return fixed.map((path, at) => path ?? pathOf(sources[at]));
}
