import { isRle, maskBox, parseOptions, type Rle, rasterise } from '@det/core';
import { z } from 'zod';
import { cocoId, toCorners } from '../data/coco-file.ts';
import type { Dataset, Sample } from '../data/dataset.ts';
import { fitSegmentation, readSegmentation } from '../data/segmentation.ts';
import { parseFile } from '../data/text.ts';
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
      score: z.number(),
    }),
  ),
});

function listExamples(ids: Iterable<string>): string {
  const all = [...ids];
  return all.slice(0, 5).join(', ') + (all.length > 5 ? ', …' : '');
}

/** Formats without category ids go by a class's index, or else by its name. */
function classesByIndexOrName(classes: readonly string[]): Map<string, number> {
  const ids = new Map(classes.map((_, classId) => [String(classId), classId]));
  for (const [classId, name] of classes.entries()) if (!ids.has(name)) ids.set(name, classId);
  return ids;
}

function indexById(samples: readonly Sample[], file: string): Map<string, number> {
  const indices = new Map<string, number>();
  for (const [index, sample] of samples.entries()) {
    const earlier = indices.get(String(sample.id));
    if (earlier !== undefined) {
      throw new Error(
        `${file}: image id ${sample.id} could mean ${samples[earlier].file} or ${sample.file}. ` +
          'Score one split at a time, with a different id for each image.',
      );
    }
    indices.set(String(sample.id), index);
  }
  return indices;
}

/** A label's bad outline is dropped, but dropping a result's would change the score. */
function readMask(value: unknown, sample: Sample, where: () => string): Rle | undefined {
  const read = readSegmentation(value);
  const { segmentation, problem } =
    read.segmentation && !read.problem ? fitSegmentation(read.segmentation, sample, 'pixels') : read;
  if (problem) {
    const [cause] = problem.split(', so ');
    throw new Error(`${where()}: ${cause}. Write each mask in one of COCO's forms, at its image's size.`);
  }
  return segmentation && (isRle(segmentation) ? segmentation : rasterise(segmentation, sample));
}

/**
 * Reads a COCO results file, `[{ image_id, category_id, bbox: [x, y, width, height], segmentation, score }]` in
 * pixels, into one list for each of `samples`. A result may lack its segmentation, or its box, which is then the
 * mask's. Ids are the label file's own. In formats that have none, `image_id` is
 * the image's name without its extension, and `category_id` is the class's index from 0 or its name.
 * Detections in the data set's other images are passed over; any other unknown id is an error.
 */
export async function readDetections(
  file: string,
  dataset: Dataset,
  samples: readonly Sample[],
): Promise<ScoredBox[][]> {
  const results = await parseFile(file, 'JSON', JSON.parse);
  const rows = parseOptions(resultsFile, { results }, file).results;
  const indices = indexById(samples, file);
  const known = new Set(Object.values(dataset.splits).flatMap((split) => split.map(({ id }) => String(id))));
  const plainIds = classesByIndexOrName(dataset.classes);
  const categoryIds = samples.map(({ labelFile = '' }) => dataset.categoryIds?.get(labelFile) ?? plainIds);
  const detections = samples.map((): ScoredBox[] => []);
  for (const [position, row] of rows.entries()) {
    const index = indices.get(String(row.image_id));
    if (index === undefined) {
      if (known.has(String(row.image_id))) continue;
      throw new Error(
        `${file}: the data set has no image with id ${row.image_id}. ` +
          `Use its own ids (${listExamples(indices.keys())}).`,
      );
    }
    const classId = categoryIds[index].get(String(row.category_id));
    if (classId === undefined) {
      throw new Error(
        `${file}: the data set has no category with id ${row.category_id}. ` +
          `Use its own ids (${listExamples(categoryIds[index].keys())}).`,
      );
    }
    const where = (): string => `${file}: results[${position}]`;
    const mask = readMask(row.segmentation, samples[index], where);
    const box = row.bbox?.length ? toCorners(row.bbox) : mask && maskBox(mask);
    if (!box) throw new Error(`${where()} has no bbox and no segmentation. Give it one of them, or both.`);
    detections[index].push(
      mask ? { classId, score: row.score, box, mask } : { classId, score: row.score, box },
    );
  }
  if (rows.length > 0 && detections.every((list) => list.length === 0)) {
    throw new Error(
      `${file}: every detection belongs to another split. Choose the split that they were made on.`,
    );
  }
  return detections;
}
