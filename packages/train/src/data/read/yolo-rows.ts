import { DetError, maskBox } from '@det/core';
import { readLines } from '@det/core/internal';
import { expectedDecimal, parseDecimal } from '../fields.ts';
import { storePoints } from '../segmentation.ts';
import { type Extra, LARGEST_FRACTION, type StatedObject } from './labels.ts';
import { centredBox } from './shapes.ts';

/** Recognises a label file by its first row, also one with the commas that `readYoloRows` then explains. */
export const YOLO_ROW = /^\s*\d[\d.]*([\t ,;]+[-+]?[.\d][-+.\de]*){4}/i;

const ROW_FORM = 'Write each row as "class x y width height", such as "0 0.5 0.5 0.25 0.1"';

/** A row read as a box, in fractions of the image's sides. Its `classId` is the number that it starts with. */
export interface YoloRow extends StatedObject {
  /** All the values after the class, where they are more than a box's. */
  values?: Float64Array;
}

/** What a row of more than a box's values holds. */
export interface RowKind {
  shape: 'box' | 'polygon';
  /** How many values come before a box. */
  lead?: number;
  /** How many values each keypoint has, where keypoints follow a box. */
  pointSize?: number;
  /** How many values follow a polygon or keypoints. */
  tail: number;
  extras: readonly Extra[];
}

/** Gives a row's kind, or a sentence on why it has none. */
export type RowClassifier = (values: Float64Array) => RowKind | string;

export const rowError = (file: string, line: number | string, cause: string, remedy = ROW_FORM): Error =>
  new DetError('bad-dataset', `${file}: line ${line}: ${cause}. ${remedy}.`);

function refusePixels(file: string, line: number | string, values: Iterable<number>): void {
  for (const value of values) {
    if (Math.abs(value) <= LARGEST_FRACTION) continue;
    const cause = `${value} looks like pixels, but YOLO labels are fractions from 0 to 1`;
    throw rowError(file, line, cause, "Divide by the image's width and height");
  }
}

/** Reads rows of numbers. What a longer row holds shows only beside the others, so `finishRow` reads the rest. */
export async function readYoloRows(file: string): Promise<YoloRow[]> {
  return (await readLines(file)).map(({ text, line }) => {
    const words = text.split(/\s+/);
    const numbers = words.map(parseDecimal);
    // Some tools write "nan" for a keypoint that is not labelled.
    const bad = numbers.findIndex(
      (value, at) => Number.isNaN(value) && !(at > 4 && /^nan$/i.test(words[at])),
    );
    if (bad >= 0) {
      const found = JSON.stringify(words[bad].slice(0, 40));
      throw rowError(file, line, `expected ${expectedDecimal(words[bad])} but found ${found}`);
    }
    const [classId, ...values] = numbers;
    if (values.length < 4)
      throw rowError(file, line, `${words.length} values make neither a box nor a polygon`);
    const row = { classId, box: centredBox(values), position: line };
    if (values.length > 4) return { ...row, values: storePoints(values) };
    refusePixels(file, line, values);
    return row;
  });
}

/** Completes a row that has `values`, as `kind` says. A sentence in its place refuses the row. */
export function finishRow(
  file: string,
  row: YoloRow,
  values: Float64Array,
  kind: RowKind | string,
): asserts kind is RowKind {
  if (typeof kind === 'string') throw new DetError('bad-dataset', `${file}: line ${row.position}: ${kind}`);
  const isPolygon = kind.shape === 'polygon';
  const { lead = 0, tail } = kind;
  const points = values.subarray(lead, isPolygon ? values.length - tail : lead + 4);
  refusePixels(file, row.position, points);
  if (points.some(Number.isNaN)) throw rowError(file, row.position, 'expected a number but found "nan"');
  if (kind.extras.length > 0) row.extras = kind.extras;
  if (isPolygon) row.segmentation = [points];
  row.box = isPolygon ? maskBox([points]) : centredBox(points);
}
