import type { Box } from '@det/core';
import { z } from 'zod';
import { jsonClassName, jsonNumber as number } from '../fields.ts';
import { parseEntry, streamLists } from '../json-lists.ts';
import { readSegmentation } from '../segmentation.ts';

/** Ids are opaque; 7 and "7" are the same id. */
export const cocoId = z.union([z.number(), z.string()]);

/** The corners of COCO's x, y, width and height. */
export function toCorners([x, y, width, height]: readonly number[]): Box {
  return { x1: x, y1: y, x2: x + width, y2: y + height };
}

const image = z.object({
  id: cocoId,
  file_name: z.string().nullish(),
  coco_url: z.string().nullish(),
  width: number.nullish(),
  height: number.nullish(),
});

const annotation = z.object({
  id: cocoId.nullish(),
  image_id: cocoId,
  category_id: cocoId,
  bbox: z
    .array(number)
    .refine(({ length }) => length === 4 || length === 0, '[x, y, width, height]')
    .nullish(),
  area: number.nullish(),
  segmentation: z.unknown().transform(readSegmentation).optional(),
  iscrowd: z.union([number, z.boolean()]).nullish(),
  ignore: z.unknown().optional(),
  difficult: z.unknown().optional(),
  attributes: z.record(z.string(), z.unknown()).optional().catch(undefined),
  keypoints: z
    .unknown()
    .transform((points) => Array.isArray(points) && points.some(Boolean))
    .optional(),
  score: z.unknown().optional(),
  track_id: z.unknown().optional(),
});

const category = z.object({
  id: cocoId,
  name: jsonClassName,
  supercategory: z.unknown().optional(),
});

export interface CocoFile {
  images: z.infer<typeof image>[];
  annotations: z.infer<typeof annotation>[];
  categories: z.infer<typeof category>[];
}

function addEntries<Entry>(
  entries: Entry[],
  schema: z.ZodType<Entry>,
  values: unknown[],
  where: string,
): void {
  const place = () => `${where}[${entries.length}]`;
  for (const value of values) entries.push(parseEntry(schema, value, place));
}

/** Streams a COCO file and keeps only the fields above, so the file may be larger than a string can be. */
export async function readCocoFile(file: string): Promise<CocoFile> {
  const content: CocoFile = { images: [], annotations: [], categories: [] };
  for await (const { list, values } of streamLists(file)) {
    const where = `${file}: ${list}`;
    if (list === 'images') addEntries(content.images, image, values, where);
    else if (list === 'annotations') addEntries(content.annotations, annotation, values, where);
    else if (list === 'categories') addEntries(content.categories, category, values, where);
  }
  return content;
}
