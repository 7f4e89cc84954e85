import { basename, dirname, join } from 'node:path';
import { type Box, DetError, listImages, maskBox } from '@det/core';
import type { Problem } from '../dataset.ts';
import { stemOf } from '../files.ts';
import { errorProblem } from '../problems.ts';
import { findSplitLists, type SplitName, splitOfFolder } from '../split-names.ts';
import { anyStartMatches } from '../text.ts';
import { decodeVocMasks, MASK_FOLDER } from '../voc-masks.ts';
import { ClassList } from './class-list.ts';
import { FileIndex, orphanProblem, pairByStem } from './file-index.ts';
import { type LabelFormat, readEach, type StatedImage, type StatedObject } from './labels.ts';
import { pairFiles } from './pairing.ts';
import { readSplitList } from './split-list.ts';
import { type Survey, withExtension } from './survey.ts';
import { reportUnusedImages } from './unused.ts';
import { readVocFile } from './voc-file.ts';

/** The splits of each XML file that a list such as ImageSets/Main/train.txt names. */
async function readImageSets({ root, documents }: Survey, labelFiles: string[], problems: Problem[]) {
  const texts = withExtension(documents, '.txt');
  const main = texts.filter((file) => basename(dirname(file)) === 'Main');
  const index = new FileIndex(root, labelFiles, 'stem');
  const entries = [];
  for (const { file: source, split } of findSplitLists(main.length > 0 ? main : texts)) {
    for (const { text, line } of await readSplitList(source, problems)) {
      const asStem = index.fitting(`${text}.xml`, source, split);
      const candidates = asStem.length > 0 ? asStem : index.fitting(text, source, split);
      entries.push({ source, written: text, split, candidates, line });
    }
  }
  const splitsOf = new Map<string, SplitName[]>();
  for (const [position, labelFile] of pairFiles(root, labelFiles, entries).entries()) {
    const { source: file, written, split, line } = entries[position];
    if (labelFile) splitsOf.set(labelFile, [...(splitsOf.get(labelFile) ?? []), split]);
    else problems.push({ file, message: `line ${line}: "${written}" has no XML file, so it is left out` });
  }
  return splitsOf;
}

/** Of the folders above a file, the one that holds masks. */
function maskFolderOf(file: string): string | undefined {
  return /[\\/](Segmentation(?:Object|Class))[\\/]/.exec(file)?.[1];
}

/** Each label file with its image. With no image at all, the labels alone still serve for scoring. */
function findPairs(survey: Survey, labelFiles: string[], problems: Problem[]) {
  const images = survey.images.filter((file) => !maskFolderOf(file));
  const { labelFileOf, orphans } = pairByStem(survey.root, labelFiles, images, problems);
  if (labelFileOf.size === 0) {
    const expected = (file: string) => join(dirname(file), `${stemOf(file)}.jpg`);
    return orphans.map((labelFile) => ({ file: expected(labelFile), labelFile, missing: true }));
  }
  for (const file of orphans) problems.push(orphanProblem(file));
  reportUnusedImages(survey, new Set(labelFileOf.keys()), 'with no XML file', problems);
  return [...labelFileOf].map(([file, labelFile]) => ({ file, labelFile, missing: false }));
}

/** Each label file's instance mask. Masks lie with the labels even when the photos do not. */
async function findMasks(
  { root, images, imagesElsewhere }: Survey,
  pairs: { file: string; labelFile: string }[],
) {
  const files = imagesElsewhere ? await listImages(root) : images;
  const masks = files.filter((file) => maskFolderOf(file) === MASK_FOLDER);
  if (masks.length === 0) return [];
  const index = new FileIndex(root, masks, 'stem');
  const claims = pairs.map(({ file, labelFile: source }) => {
    const split = splitOfFolder(root, source) ?? splitOfFolder(root, file);
    return { source, split, candidates: index.fitting(source, source, split) };
  });
  return pairFiles(root, masks, claims);
}

/** Whether over half of the box `inner` lies in `outer`. */
function liesMostlyIn(inner: Box, outer: Box): boolean {
  const width = Math.min(inner.x2, Math.ceil(outer.x2)) - Math.max(inner.x1, Math.floor(outer.x1));
  const height = Math.min(inner.y2, Math.ceil(outer.y2)) - Math.max(inner.y1, Math.floor(outer.y1));
  return width > 0 && 2 * width * height > (inner.x2 - inner.x1) * (inner.y2 - inner.y1);
}

/** Gives `objects` their masks from `file`, unless it numbers other objects than theirs, as some tools' exports do. */
async function addVocMasks(file: string, objects: StatedObject[], problems: Problem[]): Promise<void> {
  try {
    const masks = await decodeVocMasks(file);
    for (const [index, mask] of masks) {
      if (objects[index - 1] && liesMostlyIn(maskBox(mask), objects[index - 1].box)) continue;
      throw new DetError('bad-dataset', `mask ${index} does not lie in the box of object ${index}`);
    }
    for (const [index, mask] of masks) objects[index - 1].segmentation = mask;
  } catch (error) {
    problems.push({ file, message: `only the boxes are kept, since ${errorProblem(file, error).message}` });
  }
}

/** PASCAL VOC: one XML file for each image. Classes are the names that occur, sorted. */
export const voc: LabelFormat = {
  description: 'VOC (an .xml file with an <annotation> for each image)',
  position: 'line',
  units: 'pixels',

  recognises: async ({ entry, documents }) =>
    !entry && anyStartMatches(withExtension(documents, '.xml'), /<(\w+:)?annotation[\s>]/),

  async read(survey, findings) {
    const { root } = survey;
    const labelFiles = withExtension(survey.documents, '.xml');
    const splitsOf = await readImageSets(survey, labelFiles, findings.problems);
    const pairs = findPairs(survey, labelFiles, findings.problems);
    const masks = await findMasks(survey, pairs);
    const classes = new ClassList();
    const readPair = async (
      labelFile: string,
      problems: Problem[],
      index: number,
    ): Promise<StatedImage[]> => {
      const { file, missing } = pairs[index];
      const content = await readVocFile(labelFile, classes);
      if (!content) {
        problems.push({ file: labelFile, message: 'it has no <annotation>, so it is left out' });
        return [];
      }
      const folderSplit = splitOfFolder(root, labelFile) ?? splitOfFolder(root, file);
      const maskFile = masks[index];
      if (maskFile) await addVocMasks(maskFile, content.objects, problems);
      const splits = splitsOf.get(labelFile) ?? (folderSplit ? [folderSplit] : []);
      return [{ id: stemOf(file), file, missing, labelFile, splits, ...content }];
    };
    const images = (
      await readEach(
        pairs.map(({ labelFile }) => labelFile),
        findings,
        readPair,
      )
    ).flat();
    return { classes: classes.sorted(images), images };
  },
};
