import { basename, dirname, posix, relative, resolve, sep } from 'node:path';
import type { Sample } from '../dataset.ts';
import { fold } from '../files.ts';
import type { Entry, LabelWriter, Lose } from './writer.ts';

/** The innermost folder that holds all the files. */
function sharedFolder(files: readonly string[]): string {
  let folder = dirname(files[0] ?? '');
  for (const file of files) {
    while (!file.startsWith(folder + sep) && folder !== dirname(folder)) folder = dirname(folder);
  }
  return folder;
}

/** Lists hold one trimmed name a line, a backslash parts folders on Windows, and a leading dot hides a file. */
const portable = (stem: string): string => stem.replace(/[\p{Cc}\\]|(?<=^|\/)[.\s]|\s$/gu, '_');

/**
 * Names the images that share one folder of the output. Copies go by their own file names, with -2, -3… for
 * namesakes. Images that stay where they are keep their subfolders, and are left out where they need another name.
 */
export function nameImages(
  samples: readonly Sample[],
  { pairsByStem, imageFolder }: LabelWriter,
  copyImages: boolean,
  lose: Lose,
): (Entry | undefined)[] {
  const files = samples.map(({ file }) => resolve(file));
  const root = sharedFolder(files);
  const folder = copyImages ? imageFolder() : basename(root);
  const wanted = files.map((file) =>
    copyImages ? basename(file) : relative(root, file).replaceAll(sep, '/'),
  );
  const keyOf = (name: string) =>
    fold(pairsByStem ? name.slice(0, name.length - posix.extname(name).length) : name);
  const own = new Set(wanted.map(keyOf));
  const taken = new Set<string>();
  const lastCopy = new Map<string, number>();
  return wanted.map((original, index) => {
    const extension = posix.extname(original);
    const base = portable(original.slice(0, original.length - extension.length));
    let [stem, copy] = [base, lastCopy.get(fold(base)) ?? 1];
    const isFree = (name: string) => !taken.has(keyOf(name)) && (name === original || !own.has(keyOf(name)));
    while (!isFree(stem + extension)) stem = `${base}-${++copy}`;
    lastCopy.set(fold(base), copy);
    const name = stem + extension;
    if (name !== original) {
      const outcome = copyImages ? 'their copies are renamed' : `${original} has no labels`;
      lose(`images need distinct, portable names, so ${outcome}`, 'image');
      if (!copyImages) return undefined;
    }
    taken.add(keyOf(name));
    return { sample: samples[index], name, stem, path: posix.join(folder, name) };
  });
}
