import { basename, dirname, join } from 'node:path';
import pMap from 'p-map';
import type { Problem } from './dataset.ts';
import { FileIndex, orphanProblem, pairByStem, unlabelledNeighbours } from './file-index.ts';
import type { LabelFormat, StatedImage } from './labels.ts';
import { problemsByFolder } from './problems.ts';
import { findSplitLists, type SplitName, splitOfFolder } from './split-names.ts';
import { FILE_CONCURRENCY, type Survey, stemOf, withExtension } from './survey.ts';
import { anyStartMatches, readLines } from './text.ts';
import { readVocFile } from './voc-file.ts';

/** The splits of each XML file that a list such as ImageSets/Main/train.txt names. */
async function readImageSets({ root, documents }: Survey, labelFiles: string[], problems: Problem[]) {
  const texts = withExtension(documents, '.txt');
  const main = texts.filter((file) => basename(dirname(file)) === 'Main');
  const index = new FileIndex(root, labelFiles, 'stem');
  const splitsOf = new Map<string, SplitName[]>();
  for (const { file, split } of findSplitLists(main.length > 0 ? main : texts)) {
    for (const { text, line } of await readLines(file)) {
      const labelFile = index.find(`${text}.xml`, file, split) ?? index.find(text, file, split);
      if (labelFile) splitsOf.set(labelFile, [...(splitsOf.get(labelFile) ?? []), split]);
      else problems.push({ file, message: `line ${line}: "${text}" has no XML file, so it is left out` });
    }
  }
  return splitsOf;
}

/** Each label file with its image. With no image at all, the labels alone still serve for scoring. */
function findPairs({ root, images }: Survey, labelFiles: string[], problems: Problem[]) {
  const { labelFileOf, orphans } = pairByStem(root, labelFiles, images);
  if (labelFileOf.size === 0) {
    const expected = (file: string) => join(dirname(file), `${stemOf(file)}.jpg`);
    return orphans.map((labelFile) => ({ file: expected(labelFile), labelFile, missing: true }));
  }
  for (const file of orphans) problems.push(orphanProblem(file));
  problems.push(...problemsByFolder(unlabelledNeighbours(images, labelFileOf), 'with no XML file left out'));
  return [...labelFileOf].map(([file, labelFile]) => ({ file, labelFile, missing: false }));
}

/** PASCAL VOC: one XML file for each image. Classes are the names that occur, sorted. */
export const voc: LabelFormat = {
  description: 'VOC (an .xml file with an <annotation> for each image)',
  position: 'object',
  units: 'pixels',

  recognises: async ({ entry, documents }) =>
    !entry && anyStartMatches(withExtension(documents, '.xml'), /<(\w+:)?annotation[\s>]/),

  async read(survey, problems) {
    const labelFiles = withExtension(survey.documents, '.xml');
    const splitsOf = await readImageSets(survey, labelFiles, problems);
    const pairs = findPairs(survey, labelFiles, problems);
    const contents = await pMap(pairs, ({ labelFile }) => readVocFile(labelFile), {
      concurrency: FILE_CONCURRENCY,
    });
    const names = contents.flatMap((content) => content?.objects.map(({ name }) => name) ?? []);
    const classes = [...new Set(names)].sort();
    const classIds = new Map(classes.map((name, classId) => [name, classId]));
    const images = pairs.flatMap((pair, index): StatedImage[] => {
      const content = contents[index];
      if (!content) {
        problems.push({ file: pair.labelFile, message: 'it has no <annotation>, so it is left out' });
        return [];
      }
      const folderSplit = splitOfFolder(survey.root, pair.labelFile) ?? splitOfFolder(survey.root, pair.file);
      const splits = splitsOf.get(pair.labelFile) ?? (folderSplit ? [folderSplit] : []);
      const objects = content.objects.map(({ name, box, difficult }, place) => ({
        classId: classIds.get(name) as number,
        box,
        difficult,
        position: place + 1,
      }));
      return [{ ...pair, ...content, id: stemOf(pair.file), splits, objects }];
    });
    return { classes, images };
  },
};
