import type { Box } from '@det/core';
import { z } from 'zod';
import { jsonClassName, jsonNumber as number, parseDecimal } from '../fields.ts';
import { parseEntry, streamLists } from '../json-lists.ts';
import { readSegmentation, storePoints } from '../segmentation.ts';

/** Ids are opaque; 7 and "7" are the same id. */
export const cocoId = z.union([z.number(), z.string()]);

/** The corners of COCO's x, y, width and height. */
export function toCorners([x, y, width, height]: readonly number[]): Box {
  return { x1: x, y1: y, x2: x + width, y2: y + height };
}

/** An annotation's points as flat values, or what is wrong with them. Tools also write a list for each point. */
function readKeypointValues(written: unknown): Float64Array | string | undefined {
  if (!Array.isArray(written) || !written.some(Boolean)) return undefined;
  const values = written
    .flat()
    .map((value) => (typeof value === 'string' ? parseDecimal(value) : (value ?? 0)));
  return values.every(Number.isFinite) ? storePoints(values) : 'has a keypoint value that is not a number';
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
  keypoints: z.unknown().transform(readKeypointValues).optional(),
  score: z.unknown().optional(),
  track_id: z.unknown().optional(),
});

const category = z.object({
  id: cocoId,
  name: jsonClassName,
  supercategory: z.unknown().optional(),
  keypoints: z.array(jsonClassName).optional().catch(undefined),
  skeleton: z.array(z.array(number)).optional().catch(undefined),
  /** As in YOLO's data.yaml. COCO itself has no way to give the twins. */
  flip_idx: z.array(number).optional().catch(undefined),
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
