import { type Dirent, readdirSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative } from 'node:path';
import { isImageName } from '@det/core/internal';
import { LRUCache } from 'lru-cache';
import { stemOf } from './files.ts';

export const SPLIT_NAMES = ['train', 'val', 'test'] as const;
export type SplitName = (typeof SPLIT_NAMES)[number];

const SPELLINGS = new Map<string, SplitName>([
  ['train', 'train'],
  ['training', 'train'],
  ['trainval', 'train'],
  ['val', 'val'],
  ['valid', 'val'],
  ['validation', 'val'],
  ['minival', 'val'],
  ['test', 'test'],
  ['testing', 'test'],
]);

/** The split that a whole word names, such as `valid`. */
export function splitOfWord(word: string): SplitName | undefined {
  return SPELLINGS.get(word.toLowerCase());
}

/** The split that a word in a path names, as in `images/val2017`. The innermost part that has one decides. */
export function splitOfPath(path: string): SplitName | undefined {
  return path
    .split(/[\\/]/)
    .reverse()
    .flatMap((part) => part.split(/\P{L}+/u))
    .map(splitOfWord)
    .find((split) => split !== undefined);
}

/** Folders that hold a part of a data set, and so say nothing against a split beside them. */
const PART_FOLDER =
  /^([@_]|node_modules$|(obj|data|runs|dev|eval(uation)?|holdout)$)|(images?|imgs?|photos|annotations?|labels?|masks?|sets)$|^segmentation/i;
/** Words that say nothing of what a split's images show. */
const FILLER_WORD = /^(data|(data)?sets?|splits?|images?|imgs?|photos|pictures|labels?|annotations?)$/;
/** Beside such a folder, `valid` is a class. */
const INVALID = /^(in|un|non|not)[\W_]?valid/i;
/** How many levels of a folder are searched for its files. */
const SEARCH_DEPTH = 3;

/** The words of a folder's name besides its split. */
const otherWords = (name: string): string[] =>
  name
    .toLowerCase()
    .split(/\P{L}+/u)
    .filter((word) => word && !splitOfWord(word) && !FILLER_WORD.test(word));

/** `train_data` and `test_set` are partners, as is `val` with any split. `train station` and `test tube` are not. */
function arePartners(...names: [string, string]): boolean {
  const splits = new Set(names.map(splitOfPath));
  const [fewer, more] = names.map(otherWords).sort((a, b) => a.length - b.length);
  return splits.size > 1 && (splits.has('val') || fewer.every((word) => more.includes(word)));
}

function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true }).filter(({ name }) => !name.startsWith('.'));
  } catch {
    // Labels may name the folder of images that are not here.
    return [];
  }
}

const isFolder = (entry: Dirent): boolean =>
  entry.isDirectory() || (entry.isSymbolicLink() && !entry.name.includes('.'));

const isLabelName = (name: string): boolean => /\.(txt|xml|json)$/i.test(name);

function holds(folder: string, isWanted: (name: string) => boolean, depth = SEARCH_DEPTH): boolean {
  return entriesOf(folder).some((entry) =>
    isFolder(entry)
      ? depth > 1 && holds(join(folder, entry.name), isWanted, depth - 1)
      : isWanted(entry.name),
  );
}

/** The folders in one folder: those that name a split, and whether there are others that could be classes. */
interface Siblings {
  named: string[];
  hasOthers: boolean;
  hasInvalid: boolean;
}

const siblingsByParent = new LRUCache<string, Siblings>({ max: 10_000, memoMethod: listSiblings });
/** The last answer for each folder. Many files share one, and `relative` is slow. */
const splitsOfFolders = new LRUCache<string, { root: string; split?: SplitName }>({ max: 10_000 });

function listSiblings(parent: string): Siblings {
  const names = entriesOf(parent)
    .filter(isFolder)
    .map(({ name }) => name);
  const named = names.filter(splitOfPath);
  const others = names.filter((name) => !splitOfPath(name) && !PART_FOLDER.test(name));
  const anyHolds = (folders: string[], isWanted: (name: string) => boolean) =>
    folders.some((name) => holds(join(parent, name), isWanted));
  // A class's folder holds images, or label files where labels are kept apart from their images.
  const hasOthers =
    anyHolds(others, isImageName) || (anyHolds(others, isLabelName) && !anyHolds(named, isImageName));
  return { named, hasOthers, hasInvalid: names.some((name) => INVALID.test(name)) };
}

/** Call it before a data set is read, since its folders may have changed. */
export function forgetSplitFolders(): void {
  siblingsByParent.clear();
  splitsOfFolders.clear();
}

/** How far a folder's siblings agree that it is a split. */
const AGREEMENT = { none: 0, unopposed: 1, partnered: 2, unanimous: 3 };

function agreementOn(folder: string): number {
  const name = basename(folder);
  const { named, hasOthers, hasInvalid } = siblingsByParent.memo(dirname(folder));
  const isPartnered = named.some((other) => arePartners(name, other));
  if (isPartnered) return hasOthers ? AGREEMENT.partnered : AGREEMENT.unanimous;
  const isNoClass = splitOfPath(name) === 'val' && otherWords(name).length === 0 && !hasInvalid;
  return hasOthers && !isNoClass ? AGREEMENT.none : AGREEMENT.unopposed;
}

/** The folders from under `root` down to `folder`. Outside `root`, its last two if the last may be a class. */
function foldersDownTo(root: string, folder: string): string[] {
  const path = relative(root, folder);
  if (path.startsWith('..') || isAbsolute(path)) {
    const mayBeClass = splitOfPath(basename(folder)) && agreementOn(folder) === AGREEMENT.none;
    return mayBeClass ? [dirname(folder), folder] : [folder];
  }
  return path ? [...foldersDownTo(root, dirname(folder)), folder] : [];
}

function findSplit(root: string, innermost: string): SplitName | undefined {
  let best: { split?: SplitName; agreement: number } = { agreement: AGREEMENT.none };
  for (const folder of foldersDownTo(root, innermost)) {
    const split = splitOfPath(basename(folder));
    if (!split) continue;
    const agreement = agreementOn(folder);
    // `train` may be divided again, but `train/test` beside `train/control` is a class.
    const divides =
      best.split === 'train' && agreement === best.agreement && agreement !== AGREEMENT.partnered;
    if (agreement > best.agreement || divides) best = { split, agreement };
  }
  return best.split;
}

/**
 * The split that the folders between the data set's root and a file name. A word counts only where the folders
 * beside it agree: `Train` beside `Bus` is a class.
 */
export function splitOfFolder(root: string, file: string): SplitName | undefined {
  const folder = dirname(file);
  const known = splitsOfFolders.get(folder);
  if (known?.root === root) return known.split;
  const split = findSplit(root, folder);
  splitsOfFolders.set(folder, { root, split });
  return split;
}

/** The split that a file of many images' labels is named for, or else its folder's. `val/train.json` is a class's. */
export function splitOfLabelFile(root: string, file: string): SplitName | undefined {
  const named = splitOfPath(stemOf(file));
  return named && named !== 'train' ? named : (splitOfFolder(root, file) ?? named);
}

/** Drops each `trainval` file that has a `train` file beside it, since it only repeats other files. */
export function withoutRepeatedTrainval(files: readonly string[]): string[] {
  const isTrainval = (file: string) => /train[_-]?val/i.test(stemOf(file));
  const trainFiles = files.filter((file) => !isTrainval(file) && splitOfPath(stemOf(file)) === 'train');
  return files.filter(
    (file) => !isTrainval(file) || !trainFiles.some((train) => dirname(train) === dirname(file)),
  );
}

/** Among text files, the lists of a split's images: `train.txt`, `valid.txt` and the like. */
export function findSplitLists(files: readonly string[]): { file: string; split: SplitName }[] {
  return withoutRepeatedTrainval(files.filter((file) => splitOfWord(stemOf(file)))).flatMap((file) => {
    const split = splitOfWord(stemOf(file));
    return split ? [{ file, split }] : [];
  });
}
