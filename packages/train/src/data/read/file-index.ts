import { basename, dirname, win32 } from 'node:path';
import { DetError } from '@det/core';
import type { Problem } from '../dataset.ts';
import { fold, stemOf } from '../files.ts';
import { type SplitName, splitOfFolder } from '../split-names.ts';
import { type Claim, pairFiles } from './pairing.ts';

const foldersOf = (path: string) => fold(path).split(/[\\/]/).slice(0, -1);

/** Files of one name. Each way to tell them apart is worked out once, as video frames share names by the thousand. */
class Namesakes {
  readonly files: string[] = [];
  #groups?: Map<string, Map<unknown, Namesakes>>;

  /** Those for which `valueFor`, which `criterion` names, gives `value`. */
  where(criterion: string, valueFor: (file: string) => unknown, value: unknown): Namesakes | undefined {
    if (this.files.length === 1) return this;
    this.#groups ??= new Map();
    let groups = this.#groups.get(criterion);
    if (!groups) {
      groups = new Map();
      this.#groups.set(criterion, groups);
      for (const file of this.files) addTo(groups, valueFor(file), file);
    }
    return groups.get(value);
  }

  /** Those that share the most folders with `path`, counted from the start of the paths or from their end. */
  nearest(path: string, from: 'start' | 'end'): Namesakes {
    const folders = foldersOf(path);
    let best: Namesakes = this;
    for (let depth = 0; depth < folders.length && best.files.length > 1; depth++) {
      const at = from === 'start' ? depth : -1 - depth;
      const nearer = best.where(`folder ${at}`, (file) => foldersOf(file).at(at), folders.at(at));
      if (!nearer) break;
      best = nearer;
    }
    return best;
  }
}

function addTo(groups: Map<unknown, Namesakes>, key: unknown, file: string): void {
  const group = groups.get(key) ?? new Namesakes();
  groups.set(key, group);
  group.files.push(file);
}

/** Finds the files that a label may mean, by its name or by its name without the extension. */
export class FileIndex {
  readonly #root: string;
  readonly #part: 'base' | 'name';
  readonly #files = new Map<string, Namesakes>();

  constructor(root: string, files: readonly string[], by: 'name' | 'stem') {
    this.#root = root;
    this.#part = by === 'name' ? 'base' : 'name';
    for (const file of files) addTo(this.#files, fold(this.#nameOf(file)), file);
  }

  #nameOf = (path: string): string => win32.parse(path)[this.#part];

  /** The files that best fit `reference`, written in the file `source`. */
  fitting(reference: string, source: string, split?: SplitName): string[] {
    const name = this.#nameOf(reference);
    let best = this.#files.get(fold(name));
    if (!best || best.files.length === 1) return best?.files ?? [];
    best = best.nearest(reference, 'end');
    best = best.where('split', (file) => splitOfFolder(this.#root, file), split) ?? best;
    best = best.nearest(source, 'start');
    best = best.where('spelling', this.#nameOf, name) ?? best;
    // VOC keeps masks under the names of the photos.
    return (best.where('photo', (file) => /images/i.test(basename(dirname(file))), true) ?? best).files;
  }
}

/** Of two label files of an image's stem, the one that fits it better. */
function betterLabels(root: string, image: string, rivals: string[]): string {
  const [best, second] = new FileIndex(root, rivals, 'stem').fitting(
    image,
    image,
    splitOfFolder(root, image),
  );
  if (!second) return best;
  throw new DetError(
    'bad-dataset',
    `${image}: both ${best} and ${second} label it. Move one of them out of the data set.`,
  );
}

/**
 * Pairs label files with the images of the same stem, for formats with one label file an image.
 * Returns each paired image's label file, and the label files that have no image.
 */
export function pairByStem(
  root: string,
  labelFiles: readonly string[],
  images: readonly string[],
  problems?: Problem[],
) {
  const index = new FileIndex(root, images, 'stem');
  const claims = labelFiles.map((source): Claim => {
    const split = splitOfFolder(root, source);
    const isInSplit = (image: string) => !split || (splitOfFolder(root, image) ?? split) === split;
    return { source, split, candidates: index.fitting(source, source, split).filter(isInSplit) };
  });
  const labelFileOf = new Map<string, string>();
  for (const [position, image] of pairFiles(root, images, claims, problems).entries()) {
    if (!image) continue;
    const file = labelFiles[position];
    const rival = labelFileOf.get(image);
    labelFileOf.set(image, rival ? betterLabels(root, image, [rival, file]) : file);
  }
  const paired = new Set(labelFileOf.values());
  return { labelFileOf, orphans: labelFiles.filter((file) => !paired.has(file)) };
}

/** The problem of a label file that `pairByStem` found no image for. */
export function orphanProblem(file: string): Problem {
  return { file, message: `no image named "${stemOf(file)}" goes with these labels, so they are left out` };
}
