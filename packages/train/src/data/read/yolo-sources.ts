// The images that a YOLO configuration names, and the label files beside them.
import { existsSync, statSync } from 'node:fs';
import { dirname, resolve, sep } from 'node:path';
import { listImages } from '@det/core';
import { groupBy } from '@det/core/internal';
import type { Problem } from '../dataset.ts';
import { mapFiles } from '../files.ts';
import { problemsByFolder } from '../problems.ts';
import type { SplitName } from '../split-names.ts';
import { FileIndex } from './file-index.ts';
import { type Claim, pairFiles } from './pairing.ts';
import { readSplitList } from './split-list.ts';
import { listDocuments, type Survey } from './survey.ts';
import type { YoloConfig } from './yolo-config.ts';

/** The images of each of the text files that list a split's. */
async function readImageLists({ root, images }: Survey, lists: YoloConfig['sources'], problems: Problem[]) {
  const imagesOf = new Map<unknown, string[]>();
  if (lists.length === 0) return imagesOf;
  const index = new FileIndex(root, images, 'name');
  const claims: (Claim & { list: unknown; asWritten: string })[] = [];
  for (const list of lists) {
    const { path: source, split } = list;
    for (const { text: written } of await readSplitList(source, problems)) {
      const asWritten = resolve(dirname(source), written);
      const candidates = existsSync(asWritten) ? [asWritten] : index.fitting(written, source, split);
      claims.push({ source, written, split, candidates, list, asWritten });
    }
  }
  const found = pairFiles(root, images, claims, problems);
  const entries = claims.map((claim, position) => ({ ...claim, image: found[position] }));
  for (const [list, own] of groupBy(entries, (entry) => entry.list)) {
    imagesOf.set(
      list,
      own.flatMap(({ image }) => image ?? []),
    );
    const absent = own.flatMap(({ image, asWritten }) => (image ? [] : asWritten));
    for (const { message } of problemsByFolder(absent, 'listed but not found')) {
      problems.push({ file: own[0].source, message });
    }
  }
  return imagesOf;
}

/** The splits of each image that the configuration names. */
export async function readSources(survey: Survey, { sources }: YoloConfig, problems: Problem[]) {
  const lists = sources.filter(({ path }) => !statSync(path).isDirectory());
  const imagesOf = await readImageLists(survey, lists, problems);
  const splitsOf = new Map<string, SplitName[]>();
  for (const source of sources) {
    const { split, path } = source;
    const isList = lists.includes(source);
    const images = isList ? (imagesOf.get(source) ?? []) : await listImages(path);
    if (!isList && images.length === 0 && !survey.imagesElsewhere) {
      problems.push({ file: path, message: `this ${split} folder holds no image` });
    }
    for (const image of images) splitsOf.set(image, [...(splitsOf.get(image) ?? []), split]);
  }
  return splitsOf;
}

/** The documents under the root, and those beside any images outside it or in their `labels` folder. */
export async function findDocuments(
  { root, documents }: Survey,
  images: Iterable<string>,
): Promise<string[]> {
  const outside = new Set(
    [...images].filter((image) => !image.startsWith(root + sep)).map((image) => dirname(image)),
  );
  const folders = [...outside].flatMap((folder) => [
    folder,
    folder.replace(/^(.*[\\/])(?:JPEG)?images(?=$|[\\/])/i, '$1labels'),
  ]);
  const others = await mapFiles(folders, listDocuments);
  return [...new Set([...documents, ...others.flat()])];
}
