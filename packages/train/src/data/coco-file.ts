import { type Box, parseOptions } from '@det/core';
import { JSONParser } from '@streamparser/json';
import { z } from 'zod';
import { className, decimalText } from './fields.ts';
import { readSegmentation } from './segmentation.ts';
import { streamText, syntaxError } from './text.ts';

const number = z.union([z.number(), decimalText]);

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
});

const category = z.object({
  id: cocoId,
  name: z.union([className, z.number().transform(String)]),
});

const ENTRY_NAMES = { images: 'image', annotations: 'annotation', categories: 'category' };
const entry = z.object({ image, annotation, category }).partial();

export interface CocoFile {
  images: z.infer<typeof image>[];
  annotations: z.infer<typeof annotation>[];
  categories: z.infer<typeof category>[];
}

/** Streams a COCO file and keeps only the fields above, so the file may be larger than a string can be. */
export async function readCocoFile(file: string): Promise<CocoFile> {
  const content: CocoFile = { images: [], annotations: [], categories: [] };
  const parser = new JSONParser({ paths: Object.keys(content).map((key) => `$.${key}.*`), keepStack: false });
  let entries: { list: keyof CocoFile; index: unknown; value: unknown }[] = [];
  parser.onValue = ({ value, key, stack }) =>
    entries.push({ list: stack[1].key as keyof CocoFile, index: key, value });

  for await (const text of streamText(file)) {
    try {
      parser.write(text);
    } catch (cause) {
      throw syntaxError(file, 'JSON', cause);
    }
    for (const { list, index, value } of entries) {
      const parsed = parseOptions(entry, { [ENTRY_NAMES[list]]: value }, `${file}: ${list}[${index}]`);
      if (parsed.image) content.images.push(parsed.image);
      if (parsed.annotation) content.annotations.push(parsed.annotation);
      if (parsed.category) content.categories.push(parsed.category);
    }
    entries = [];
  }
  if (!parser.isEnded) throw syntaxError(file, 'JSON', new Error('it ends too early'));
  return content;
}
