import { parseOptions } from '@det/core';
import { stringify } from 'csv-stringify/sync';
import { z } from 'zod';
import type { Keypoint } from '../fields/field.ts';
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
  /** The names of the keypoints that get columns. By default, those of the first detection that has any. */
  keypoints: z.array(z.string()).readonly().optional(),
});

const header = 'source,frame,time,trackId,label,classId,score,x1,y1,x2,y2';
const safeText = { escape_formulas: true, quoted_string: true };

const rounded = (value: number | undefined, decimals: number) => value && Number(value.toFixed(decimals));

function pointNamesIn(results: readonly CsvResult[]): string[] {
  const first = results.flatMap(({ detections }) => detections).find(({ keypoints }) => keypoints);
  return first?.keypoints?.map(({ name }) => name) ?? [];
}

function pointCells(names: readonly string[], keypoints: readonly Keypoint[] = []): (number | undefined)[] {
  const points = new Map(keypoints.map((point) => [point.name, point]));
  return names.flatMap((name) => {
    const point = points.get(name);
    return [rounded(point?.x, 2), rounded(point?.y, 2), rounded(point?.score, 4)];
  });
}

/**
 * A table with one row for each detection. Text is quoted, and gains an apostrophe in front where a spreadsheet would
 * take it for a formula.
 */
export function toCsv(results: readonly CsvResult[], options: z.input<typeof optionsSchema> = {}): string {
  const asked = parseOptions(optionsSchema, options, 'toCsv');
  parseOptions(inputSchema, { results }, 'toCsv');
  const names = asked.keypoints ?? pointNamesIn(results);
  const columns = names.flatMap((name) => [`${name}_x`, `${name}_y`, `${name}_score`]);
  const start = columns.length > 0 ? `${header},${stringify([columns], safeText)}` : `${header}\n`;
  const rows = results.flatMap(({ source, index, time, detections }) =>
    detections.map(({ trackId, label, classId, score, box: { x1, y1, x2, y2 }, keypoints }) => [
      ...[source, index, rounded(time, 3), trackId, label, classId, rounded(score, 4)],
      ...[x1, y1, x2, y2].map((edge) => rounded(edge, 2)),
      ...pointCells(names, keypoints),
    ]),
  );
  return (asked.header ? start : '') + stringify(rows, safeText);
}
