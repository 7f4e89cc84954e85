import { type Box, parseOptions } from '@det/core';
import { XMLParser } from 'fast-xml-parser';
import { z } from 'zod';
import { className, decimalText, parseDecimal } from './fields.ts';
import { parseFile } from './text.ts';

const parser = new XMLParser({
  parseTagValue: false,
  removeNSPrefix: true,
  // Numeric character references are decoded only with this option.
  htmlEntities: true,
  isArray: (tag) => tag === 'object',
});

const object = z.looseObject({
  name: className,
  difficult: z.string().optional(),
  bndbox: z.object({ xmin: decimalText, ymin: decimalText, xmax: decimalText, ymax: decimalText }),
});

/** The image itself gives the size, so a stated one that makes no sense is passed over. */
const size = z.object({ width: z.string(), height: z.string() }).catch({ width: '0', height: '0' });

const annotation = z.object({ size, object: z.array(z.unknown()).default([]) });

/** An empty element parses as empty text. */
const document = z.looseObject({
  annotation: z.preprocess((content) => content || {}, annotation).optional(),
});

export interface VocFile {
  /** Pixels; 0 when the file does not say. */
  width: number;
  height: number;
  objects: { name: string; box: Box; difficult: boolean }[];
}

/**
 * Reads one VOC file, or gives undefined for XML of another kind. Corners are taken as written, with no shift
 * for VOC's 1-based origin, since labelling tools write 0-based values into the same tags.
 */
export async function readVocFile(file: string): Promise<VocFile | undefined> {
  const xml = await parseFile(file, 'XML', (text) => parser.parse(text.trimStart(), true));
  const { annotation } = parseOptions(document, xml, file);
  if (!annotation) return undefined;
  return {
    width: parseDecimal(annotation.size.width) || 0,
    height: parseDecimal(annotation.size.height) || 0,
    objects: annotation.object.map((value, index) => {
      const { name, difficult = '', bndbox } = parseOptions(object, value, `${file}: object ${index + 1}`);
      const box = { x1: bndbox.xmin, y1: bndbox.ymin, x2: bndbox.xmax, y2: bndbox.ymax };
      return { name, box, difficult: /^(1|1\.0|true|yes)$/i.test(difficult) };
    }),
  };
}
