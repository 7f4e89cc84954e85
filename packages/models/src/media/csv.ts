import { parseOptions } from '@det/core';
import { stringify } from 'csv-stringify/sync';
import { z } from 'zod';
import { type DrawnDetection, detectionsSchema } from './draw/draw.ts';

/** One image's result, or one frame of `detectVideo`. */
export interface CsvResult {
  source?: string;
  /** A frame's. */
  index?: number;
  time?: number;
  detections: readonly DrawnDetection[];
}

const inputSchema = z.object({ results: z.array(detectionsSchema) });
const optionsSchema = z.object({
  /** Whether the columns' names come first. Leave them out to add rows to a table. */
  header: z.boolean().default(true),
});

const header = 'source,frame,time,trackId,label,classId,score,x1,y1,x2,y2\n';

const rounded = (value: number | undefined, decimals: number) => value && Number(value.toFixed(decimals));

/**
 * A table with one row for each detection. Text is quoted, and gains an apostrophe in front where a spreadsheet would
 * take it for a formula.
 */
export function toCsv(results: readonly CsvResult[], options: z.input<typeof optionsSchema> = {}): string {
  const start = parseOptions(optionsSchema, options, 'toCsv').header ? header : '';
  parseOptions(inputSchema, { results }, 'toCsv');
  const rows = results.flatMap(({ source, index, time, detections }) =>
    detections.map(({ trackId, label, classId, score, box: { x1, y1, x2, y2 } }) => [
      ...[source, index, rounded(time, 3), trackId, label, classId, rounded(score, 4)],
      ...[x1, y1, x2, y2].map((edge) => rounded(edge, 2)),
    ]),
  );
  return start + stringify(rows, { escape_formulas: true, quoted_string: true });
}
