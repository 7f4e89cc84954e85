import { basename, dirname } from 'node:path';
import type { Problem } from './dataset.ts';

const NAMES_SHOWN = 3;

/** One problem for each folder, where one for each file would bury the rest. `what` follows a count of images. */
export function problemsByFolder(images: Iterable<string>, what: string): Problem[] {
  const folders = new Map<string, string[]>();
  for (const image of images) {
    const names = folders.get(dirname(image)) ?? [];
    folders.set(dirname(image), names);
    names.push(basename(image));
  }
  return [...folders].map(([file, names]) => {
    const count = names.length === 1 ? '1 image' : `${names.length} images`;
    const examples = names.slice(0, NAMES_SHOWN).join(', ') + (names.length > NAMES_SHOWN ? ', …' : '');
    return { file, message: `${count} ${what} (${examples})` };
  });
}

/** An error about `file` as a problem, without the words that name the file. */
export function errorProblem(file: string, error: unknown): Problem {
  const { message } = error as Error;
  const named = message.indexOf(`${file}: `);
  return { file, message: named < 0 ? message : message.slice(named + file.length + 2) };
}
