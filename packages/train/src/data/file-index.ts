import { basename, dirname, win32 } from 'node:path';
import type { Problem } from './dataset.ts';
import { type SplitName, splitOfFolder } from './split-names.ts';
import { stemOf } from './survey.ts';

/** Paths written on one computer are read on another, where case, slashes and Unicode form may differ. */
const fold = (text: string) => text.normalize('NFC').toLowerCase();
const foldersOf = (path: string) => fold(path).split(/[\\/]/).slice(0, -1);

function sharedLength(a: readonly string[], b: readonly string[]): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

/** Orders lists of criteria, the most important first, from the best to the worst. */
function compareFits(a: readonly number[], b: readonly number[]): number {
  const index = a.findIndex((value, criterion) => value !== b[criterion]);
  return index < 0 ? 0 : b[index] - a[index];
}

/** Finds the file that a label means, by its name or by its name without the extension. */
export class FileIndex {
  readonly #root: string;
  readonly #part: 'base' | 'name';
  readonly #files = new Map<string, string[]>();

  constructor(root: string, files: readonly string[], by: 'name' | 'stem') {
    this.#root = root;
    this.#part = by === 'name' ? 'base' : 'name';
    for (const file of files) {
      const key = fold(this.#nameOf(file));
      const namesakes = this.#files.get(key) ?? [];
      this.#files.set(key, namesakes);
      namesakes.push(file);
    }
  }

  #nameOf(path: string): string {
    return win32.parse(path)[this.#part];
  }

  /** How well `file` fits a `reference` written in the file `source`, for `compareFits`. */
  fit(file: string, reference: string, source: string, split?: SplitName): number[] {
    const folders = foldersOf(file);
    return [
      sharedLength(folders.toReversed(), foldersOf(reference).reverse()),
      Number(splitOfFolder(this.#root, file) === split),
      sharedLength(folders, foldersOf(source)),
      Number(this.#nameOf(file) === this.#nameOf(reference)),
      // VOC keeps masks under the names of the photos.
      Number(/images/i.test(basename(dirname(file)))),
    ];
  }

  /** The file that `reference`, written in the file `source`, means. Two equally good ones are an error. */
  find(reference: string, source: string, split?: SplitName): string | undefined {
    const namesakes = this.#files.get(fold(this.#nameOf(reference))) ?? [];
    if (namesakes.length < 2) return namesakes[0];
    const [best, second] = namesakes
      .map((file) => ({ file, fit: this.fit(file, reference, source, split) }))
      .sort((a, b) => compareFits(a.fit, b.fit));
    if (compareFits(best.fit, second.fit) < 0) return best.file;
    throw new Error(
      `${source}: "${this.#nameOf(reference)}" could be ${best.file} or ${second.file}. ` +
        'Rename or remove one of them.',
    );
  }
}

/**
 * Pairs label files with the images of the same stem, for formats with one label file an image.
 * Returns each paired image's label file, and the label files that have no image.
 */
export function pairByStem(root: string, labelFiles: readonly string[], images: readonly string[]) {
  const index = new FileIndex(root, images, 'stem');
  const labelFileOf = new Map<string, string>();
  for (const file of labelFiles) {
    const split = splitOfFolder(root, file);
    const image = index.find(file, file, split);
    if (!image || (split && (splitOfFolder(root, image) ?? split) !== split)) continue;
    const rival = labelFileOf.get(image);
    const fit = (label: string) => index.fit(image, label, label, splitOfFolder(root, label));
    const order = rival ? compareFits(fit(file), fit(rival)) : -1;
    if (order === 0) {
      throw new Error(`${image}: both ${rival} and ${file} label it. Move one of them out of the data set.`);
    }
    if (order < 0) labelFileOf.set(image, file);
  }
  const paired = new Set(labelFileOf.values());
  return { labelFileOf, orphans: labelFiles.filter((file) => !paired.has(file)) };
}

/** The problem of a label file that `pairByStem` found no image for. */
export function orphanProblem(file: string): Problem {
  return { file, message: `no image named "${stemOf(file)}" goes with these labels, so they are left out` };
}

/** The images without a label file that lie in folders where other images have one. */
export function unlabelledNeighbours(images: readonly string[], labelFileOf: ReadonlyMap<string, string>) {
  const folders = new Set([...labelFileOf.keys()].map((image) => dirname(image)));
  return images.filter((image) => !labelFileOf.has(image) && folders.has(dirname(image)));
}
