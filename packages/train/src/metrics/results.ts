import { DetError, isRle, maskBox, parseOptions, type Rle, rasterise } from '@det/core';
import { readText, sealed, writeFileAtomically } from '@det/core/internal';
import type { Keypoint } from '@det/models';
import { numberedKeypoints } from '@det/models/internal';
import { z } from 'zod';
import type { Dataset, Sample } from '../data/dataset.ts';
import { parseJson } from '../data/json-lists.ts';
import { cocoId, toCorners } from '../data/read/coco-file.ts';
import { boundsOf, countPoints } from '../data/read/keypoints.ts';
import { fitSegmentation, readSegmentation } from '../data/segmentation.ts';
import { classesOfCategories, type Result } from './category-ids.ts';
import { imageFinder } from './image-ids.ts';
import type { ScoredBox } from './metrics.ts';

const resultsFile = z.object({
  results: z.array(
    z.object({
      image_id: cocoId,
      category_id: cocoId,
      bbox: z
        .array(z.number())
        .refine(({ length }) => length === 4 || length === 0, '[x, y, width, height]')
        .nullish(),
      segmentation: z.unknown().optional(),
      keypoints: z.unknown().optional(),
      score: z.number(),
    }),
  ),
});

type Row = z.output<typeof resultsFile>['results'][number];

const isId = (id: unknown): boolean => typeof id === 'string' || Number.isFinite(id);

/** Whether the schema would take a row as it is. The schema copies each, which takes longer than parsing the file. */
const isUsual = (row: Partial<Row> | null): row is Row =>
  isId(row?.image_id) &&
  isId(row?.category_id) &&
  Number.isFinite(row?.score) &&
  (row?.bbox === undefined ||
    (Array.isArray(row.bbox) && row.bbox.length === 4 && row.bbox.every(Number.isFinite)));

/** A label's bad outline is dropped, but dropping a result's would change the score. */
function readMask(value: unknown, sample: Sample, where: () => string): Rle | undefined {
  const read = readSegmentation(value);
  const { segmentation, problem } =
    read.segmentation && !read.problem ? fitSegmentation(read.segmentation, sample, 'pixels') : read;
  if (problem) {
    const [cause] = problem.split(', so ');
    throw new DetError(
      'bad-file',
      `${where()}: ${cause}. Write each mask in one of COCO's forms, at its image's size.`,
    );
  }
  return segmentation && (isRle(segmentation) ? segmentation : rasterise(segmentation, sample));
}

/** x, y and a score for each of the data set's points. */
function readKeypoints(values: unknown, { keypoints }: Dataset, where: () => string): Keypoint[] | undefined {
  const isNumbers = Array.isArray(values) && values.every(Number.isFinite);
  if (isNumbers && values.length === 0) return undefined;
  const { names } = keypoints ?? numberedKeypoints(isNumbers ? Math.ceil(values.length / 3) : 1);
  if (isNumbers && values.length === 3 * names.length)
    return names.map((name, at) => ({
      name,
      x: values[3 * at],
      y: values[3 * at + 1],
      score: values[3 * at + 2],
    }));
  const found = isNumbers ? countPoints(values.length, 3) : 'keypoints that are not a list of numbers';
  throw new DetError(
    'bad-file',
    `${where()} has ${found}. Write x, y and a score for each of ${names.join(', ')}.`,
  );
}

/**
 * Reads a COCO results file, `[{ image_id, category_id, bbox: [x, y, width, height], segmentation, keypoints, score }]` in
 * pixels, into one list for each of `samples`. A result may lack its segmentation, its keypoints, or its box, which is then the
 * mask's or the points'. Ids are the label file's own. In formats that have none, `image_id` is
 * the image's name without its extension, and `category_id` is the class's index from 0 or its name.
 * Where the boxes show that the categories are numbered otherwise, such as from 1, they are read so, with a warning.
 * Detections in the data set's other images are passed over; any other unknown id is an error.
 */
export async function readDetections(
  file: string,
  dataset: Dataset,
  samples: readonly Sample[],
  { onWarning = process.emitWarning }: { onWarning?: (message: string) => void } = {},
): Promise<ScoredBox[][]> {
  const results = parseJson(file, await readText(file), 1);
  const rows =
    Array.isArray(results) && results.every(isUsual)
      ? results
      : parseOptions(resultsFile, { results }, file).results;
  const findImage = imageFinder(file, dataset, samples);
  const detections = samples.map((): Result[] => []);
  for (const [position, row] of rows.entries()) {
    const index = findImage(row.image_id);
    if (index === undefined) continue;
    const where = (): string => `${file}: results[${position}]`;
    const mask = row.segmentation ? readMask(row.segmentation, samples[index], where) : undefined;
    const keypoints = row.keypoints ? readKeypoints(row.keypoints, dataset, where) : undefined;
    const box = row.bbox?.length
      ? toCorners(row.bbox)
      : mask
        ? maskBox(mask)
        : keypoints && boundsOf(keypoints);
    if (!box)
      throw new DetError(
        'bad-file',
        `${where()} has no bbox and no segmentation. Give it one of them, or keypoints.`,
      );
    detections[index].push({ category: String(row.category_id), score: row.score, box, mask, keypoints });
  }
  if (rows.length > 0 && detections.every((list) => list.length === 0)) {
    throw new DetError(
      'bad-option',
      `${file}: every detection belongs to another split. Choose the split that they were made on.`,
      { option: 'split' },
    );
  }
  const ids = classesOfCategories(file, dataset, samples, detections, onWarning);
  return detections.map((list, image) =>
    list.map(({ category, score, box, mask, keypoints }) => {
      const classId = ids[image].get(category) as number;
      if (keypoints) return { classId, score, box, ...(mask && { mask }), keypoints };
      return mask ? { classId, score, box, mask } : { classId, score, box };
    }),
  );
}

/** Writes one list of detections for each of `samples` as a COCO results file, with the ids that `readDetections` takes. */
export function writeResults(
  file: string,
  dataset: Dataset,
  samples: readonly Sample[],
  detections: readonly (readonly ScoredBox[])[],
): Promise<void> {
  const idsByClass = (own: ReadonlyMap<string, number>) =>
    new Map([...own].map(([text, classId]) => [classId, String(+text) === text ? +text : text]));
  const idsOfFiles = new Map(
    [...(dataset.categoryIds ?? [])].map(([labelFile, own]) => [labelFile, idsByClass(own)]),
  );
  const rows = samples.flatMap(({ id, labelFile = '' }, index) => {
    const ids = idsOfFiles.get(labelFile);
    // A class that this split's label file lacks has no id to go by, and no object to match.
    return detections[index]
      .filter(({ classId }) => ids?.has(classId) ?? true)
      .map(({ classId, box: { x1, y1, x2, y2 }, mask, keypoints, score }) => ({
        image_id: id,
        category_id: ids?.get(classId) ?? classId,
        bbox: [x1, y1, x2 - x1, y2 - y1],
        segmentation: mask,
        keypoints: keypoints?.flatMap((point) => [point.x, point.y, point.score]),
        score,
      }));
  });
  return writeFileAtomically(file, [sealed(Buffer.from(JSON.stringify(rows)))]);
}
