import { existsSync, statSync } from 'node:fs';
import { dirname, resolve, sep } from 'node:path';
import { DetError, listImages } from '@det/core';
import { groupBy } from '@det/core/internal';
import { mention } from '@det/core/wording';
import type { KeypointLayout } from '@det/models';
import type { Problem } from '../dataset.ts';
import { mapFiles, stemOf } from '../files.ts';
import { joinLayouts } from '../keypoint-layouts.ts';
import { withoutDrawings } from '../own-pictures.ts';
import { errorProblem, problemsByFolder } from '../problems.ts';
import { type SplitName, splitOfFolder } from '../split-names.ts';
import { anyStartMatches, startMatches } from '../text.ts';
import { FileIndex, orphanProblem, pairByStem } from './file-index.ts';
import { type Findings, type LabelFormat, readEach, type StatedImage } from './labels.ts';
import { type Claim, pairFiles } from './pairing.ts';
import { readSplitList } from './split-list.ts';
import { listDocuments, type Survey, withExtension } from './survey.ts';
import { reportUnusedImages } from './unused.ts';
import { findNameLists, isNamesFile, joinNameLists, type NameList } from './yolo-classes.ts';
import { readYoloConfig, type YoloConfig } from './yolo-config.ts';
import { YoloKeypoints } from './yolo-keypoints.ts';
import { classifyRows } from './yolo-row-kinds.ts';
import { finishRow, readYoloRows, rowError, YOLO_ROW, type YoloRow } from './yolo-rows.ts';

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
async function readSources(survey: Survey, { sources }: YoloConfig, problems: Problem[]) {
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
async function findDocuments({ root, documents }: Survey, images: Iterable<string>): Promise<string[]> {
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

interface RowImage extends StatedImage {
  objects: YoloRow[];
}

/** Gives the rows that share a list of names their classes and shapes. It returns the images that it refuses, and the layouts of the rows' points. */
function finishRows(
  images: readonly RowImage[],
  { file: listFile, names, rows: declared }: NameList,
  classIds: readonly (number | undefined)[],
  { problems, errors }: Findings,
): { refused: RowImage[]; layouts: KeypointLayout[] } {
  const longRows: Float64Array[] = [];
  for (const { objects } of images) for (const { values } of objects) if (values) longRows.push(values);
  const hasPlainBoxes = images.some(({ objects }) => objects.some(({ values }) => !values));
  const kindOf = classifyRows(longRows, declared, hasPlainBoxes);
  const points = new YoloKeypoints(typeof declared === 'object' ? declared : undefined, problems);
  const told = new Set<string>();
  const finish = (file: string, row: YoloRow) => {
    const classId = classIds[row.classId];
    if (classId === undefined) {
      const cause = `class ${row.classId} is not among the names, which run from 0 to ${classIds.length - 1}`;
      throw rowError(file, row.position, cause, `Correct the row, or add the name to ${listFile}`);
    }
    if (row.values) {
      const kind = kindOf(row.values);
      finishRow(file, row, row.values, kind);
      if (kind.pointSize) points.finish(file, row, row.values, kind, names[row.classId]);
    }
    row.classId = classId;
    if (!row.extras) return;
    const reading = `${row.segmentation ? 'polygons' : 'boxes'} with ${row.extras.join(' and ')} that are not used`;
    if (!told.has(reading))
      problems.push({ file, message: `line ${row.position}: such rows are read as ${reading}` });
    told.add(reading);
  };
  const refused = images.filter(({ labelFile = '', objects }) => {
    try {
      for (const row of objects) finish(labelFile, row);
      return false;
    } catch (error) {
      errors.push(errorProblem(labelFile, error));
      return true;
    }
  });
  return { refused, layouts: [...points.layouts.values()] };
}

/** Reads what the rows' numbers mean, which takes all of them. */
function interpretRows(
  root: string,
  images: RowImage[],
  { main, listOf }: Awaited<ReturnType<typeof findNameLists>>,
  { settings }: YoloConfig,
  findings: Findings,
) {
  const labelled = images.filter(({ labelFile }) => labelFile);
  const groups = groupBy(labelled, ({ labelFile = '' }) => listOf(labelFile));
  const numbersIn = (group: RowImage[]) => {
    const numbers = new Set<number>();
    for (const { objects } of group) for (const { classId } of objects) numbers.add(classId);
    return numbers;
  };
  const used = new Map([...groups].map(([list, group]) => [list, numbersIn(group)]));
  const { classes, classIds } = joinNameLists(main, used, findings.problems);
  const finished = [...groups].map(([list, group]) =>
    finishRows(group, { ...list, rows: list.rows ?? settings?.rows }, classIds.get(list) ?? [], findings),
  );
  const refused = new Set(finished.flatMap((group) => group.refused));
  const keypoints = joinLayouts(
    root,
    finished.flatMap(({ layouts }) => layouts),
  );
  return { classes, keypoints, images: images.filter((image) => !refused.has(image)) };
}

/** YOLO, as Ultralytics, Roboflow and Darknet lay it out: one text file for each image. */
export const yolo: LabelFormat = {
  description: 'YOLO (a data.yaml, or a .txt file of "class x y width height" rows for each image)',
  position: 'line',
  units: 'fractions',

  async recognises({ entry, documents }) {
    if (entry) return withExtension([entry], '.yaml', '.yml', '.data').length > 0;
    return (
      (await anyStartMatches(withExtension(documents, '.yaml', '.yml'), /^names\s*:/m)) ||
      anyStartMatches(withExtension(documents, '.txt'), YOLO_ROW)
    );
  },

  async read(survey, findings) {
    const { root } = survey;
    const { problems } = findings;
    const config = await readYoloConfig(survey, problems);
    const splitsOf = await readSources(survey, config, problems);
    const candidates = [...new Set([...survey.images, ...splitsOf.keys()])];
    if (candidates.length === 0) {
      throw new DetError(
        'bad-dataset',
        `${root}: no images were found, and YOLO labels need their sizes. ` +
          `Put the images beside the labels, or name their folder with ${mention('images')}.`,
        { option: 'images' },
      );
    }
    const documents = await findDocuments(survey, splitsOf.keys());
    const texts = withExtension(documents, '.txt').filter((file) => !isNamesFile(file));
    const { labelFileOf, orphans } = pairByStem(root, texts, candidates, problems);
    const lists = await findNameLists(
      { ...survey, ...config, documents },
      [...labelFileOf.values()],
      problems,
    );
    for (const file of orphans) if (startMatches(file, YOLO_ROW)) problems.push(orphanProblem(file));

    const labelledFolders = new Set([...labelFileOf.keys()].map((file) => dirname(file)));
    const wanted = candidates.filter((file) => splitsOf.has(file) || labelledFolders.has(dirname(file)));
    const unlabelled = wanted.filter((file) => !labelFileOf.has(file));
    const background = new Set(await withoutDrawings(unlabelled, problems));
    const files = wanted.filter((file) => labelFileOf.has(file) || background.has(file));
    problems.push(...problemsByFolder([...background], 'with no label file taken as background'));
    reportUnusedImages(survey, new Set(wanted), 'in a folder without labels', problems);

    const configured = new Set([...splitsOf.values()].flat());
    const readImage = async (_: string, __: Problem[], index: number) => {
      const file = files[index];
      const labelFile = labelFileOf.get(file);
      const byFolder = splitOfFolder(root, labelFile ?? file) ?? splitOfFolder(root, file);
      const splits = splitsOf.get(file) ?? (byFolder && !configured.has(byFolder) ? [byFolder] : []);
      const objects = labelFile ? await readYoloRows(labelFile) : [];
      return { id: stemOf(file), file, labelFile, splits, objects };
    };
    const labelFiles = files.map((file) => labelFileOf.get(file) ?? file);
    return interpretRows(root, await readEach(labelFiles, findings, readImage), lists, config, findings);
  },
};
