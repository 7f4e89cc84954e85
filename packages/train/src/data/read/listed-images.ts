import { dirname, resolve } from 'node:path';
import { isImageName } from '@det/core/internal';
import type { Problem } from '../dataset.ts';
import { stemOf } from '../files.ts';
import { type SplitName, splitOfFolder } from '../split-names.ts';
import { FileIndex } from './file-index.ts';
import type { StatedImage } from './labels.ts';
import { pairFiles } from './pairing.ts';
import type { Survey } from './survey.ts';
import { reportUnusedImages } from './unused.ts';

/** An image as a label file lists it. */
export interface ListedImage extends Pick<StatedImage, 'width' | 'height' | 'objects'> {
  /** By default, its stem. */
  id?: StatedImage['id'];
  /** Its path as written. A video's frames have no extension. */
  name: string;
  /** The path to try if no image has that name. */
  otherName?: string;
  labelFile: string;
  split?: SplitName;
}

/** Finds the images that all of a data set's label files list. One with no split takes its folder's. */
export function locateImages(
  survey: Survey,
  listed: readonly ListedImage[],
  problems: Problem[],
): StatedImage[] {
  const { root, images } = survey;
  const byName = new FileIndex(root, images, 'name');
  let byStem: FileIndex | undefined;
  const claims = listed.map(({ name, otherName, labelFile: source, split }) => {
    let candidates = byName.fitting(name, source, split);
    if (candidates.length === 0 && otherName) candidates = byName.fitting(otherName, source, split);
    if (candidates.length === 0 && !isImageName(name)) {
      byStem ??= new FileIndex(root, images, 'stem');
      candidates = byStem.fitting(`${name}.png`, source, split);
    }
    return { source, written: name, split, candidates };
  });
  const found = pairFiles(root, images, claims, problems);
  if (listed.length > 0) reportUnusedImages(survey, new Set(found), 'that no label file lists', problems);
  return listed.map(({ id, name, labelFile, split: stated, width, height, objects }, index) => {
    const file = found[index] ?? resolve(dirname(labelFile), name);
    const split = stated ?? splitOfFolder(root, file);
    const splits = split ? [split] : [];
    return {
      id: id ?? stemOf(file),
      file,
      missing: !found[index],
      labelFile,
      splits,
      width,
      height,
      objects,
    };
  });
}
