import { join, relative, resolve, sep } from 'node:path';
import { DetError, listImages, probeImage } from '@det/core';
import { groupBy } from '@det/core/internal';
import type { Dataset, Problem } from './dataset.ts';
import { mapFiles, stemOf } from './files.ts';
import { type Combining, combineDatasets, type Source } from './merge.ts';
import { withoutDrawings } from './own-pictures.ts';
import { problemsByFolder } from './problems.ts';
import { forgetSplitFolders, type SplitName, splitOfFolder, splitOfWord } from './split-names.ts';
import { arrangeSplits, type PlacedSample } from './splits.ts';
import { unzipped } from './zip.ts';

/**
 * The top folders that are splits, given each image's folders. Beside other folders, a lone `train` is a class,
 * unless it alone is divided into classes.
 */
function findSplitFolders(root: string, paths: readonly string[][]): Map<string, SplitName> {
  forgetSplitFolders();
  const tops = [...groupBy(paths, ([top]) => top)].filter(([top]) => top);
  const hasDeepClass = tops.some(([top, within]) => !splitOfWord(top) && within.some(([, inner]) => inner));
  const found = new Map<string, SplitName>();
  for (const [top, within] of tops) {
    const split = splitOfWord(top);
    const inner = new Set(within.map(([, name]) => name as string | undefined));
    const holdsClasses = inner.size > 1 && !inner.has(undefined) && !hasDeepClass;
    if (split && (holdsClasses || splitOfFolder(root, join(root, top, 'image')))) found.set(top, split);
  }
  return found;
}

async function readClassFolders(path: string): Promise<Dataset> {
  const root = resolve(await unzipped(path));
  const problems: Problem[] = [];
  const files = await withoutDrawings(await listImages(root), problems);
  const paths = files.map((file) => relative(root, file).split(sep).slice(0, -1));
  const splitFolders = findSplitFolders(root, paths);
  const images = files.map((file, index) => {
    const folders = paths[index];
    const split = folders.length > 1 ? splitFolders.get(folders[0]) : undefined;
    return { file, splits: split ? [split] : [], name: folders.at(split ? 1 : 0)?.normalize('NFC') };
  });
  // Beside train/CLASS/…, another folder is no class: test/ often holds images without labels.
  const isSplit = images.some(({ splits }) => splits.includes('train'));
  const used = images.filter(({ splits }) => !isSplit || splits.length > 0);
  const classes = [...new Set(used.flatMap(({ name }) => name ?? []))].sort();
  if (classes.length === 0) {
    throw new DetError(
      'bad-dataset',
      `${path}: no class folders were found. Put each class's images in a folder of its name.`,
    );
  }
  const classIds = new Map(classes.map((name, classId) => [name as string | undefined, classId]));
  const loose = images.filter(({ name }) => !classIds.has(name)).map(({ file }) => file);
  problems.push(...problemsByFolder(loose, 'in no class folder left out'));
  const place = async ({ file, splits, name }: (typeof images)[number]): Promise<PlacedSample[]> => {
    const classId = classIds.get(name);
    if (classId === undefined) return [];
    const { width, height } = await probeImage(file);
    const whole = {
      classId,
      box: { x1: 0, y1: 0, x2: width, y2: height },
      crowd: false,
      difficult: false,
      area: width * height,
    };
    return [
      { sample: { id: stemOf(file), file, width, height, imageClass: classId, objects: [whole] }, splits },
    ];
  };
  const placed = (await mapFiles(images, place)).flat();
  return { format: 'folders', classes, ...arrangeSplits(root, placed, problems), problems };
}

/**
 * Loads images that are labelled as a whole, from `CLASS/…` or `SPLIT/CLASS/…` folders. Each sample has an
 * `imageClass`, and one object that covers it, against which a classifier is scored. Several folders or zips become
 * one data set, as in `loadDataset`.
 */
export async function loadClassFolders(
  paths: string | readonly string[],
  { renameClasses }: Pick<Combining, 'renameClasses'> = {},
): Promise<Dataset> {
  const sources: Source[] = [];
  for (const path of [paths].flat()) sources.push({ path, dataset: await readClassFolders(path) });
  return combineDatasets(sources, { renameClasses });
}
