// A YOLO row does not say what it holds. After the class come a box, a box and keypoints, or a polygon, and
// programs that save detections add a score, a track id or both. One row often fits several; a whole set rarely does.
import type { Extra } from './labels.ts';
import { centredBox } from './shapes.ts';
import type { PointShape } from './yolo-keypoints.ts';
import type { RowClassifier, RowKind } from './yolo-rows.ts';

type Values = Float64Array;

/** Fractions of the image. A box may reach this far past the edge, and a keypoint past its box. */
const SLACK = 0.05;
/** The share of rows or keypoints that must fit a kind, since real labels hold mistakes. */
const MOST = 0.9;
/** Fewer polygons than this may all fit a box with keypoints by chance. */
const ENOUGH_ROWS = 5;

/** Fewer values than this may all look like scores by chance. */
const ENOUGH_SCORES = 10;
/** Detections are saved above a threshold, while angles come down to 0. */
const LEAST_SCORE = 0.05;

const holdsFor = <Item>(items: readonly Item[], test: (item: Item) => boolean, share = MOST): boolean =>
  items.filter(test).length >= share * items.length;

const isScore = (value: number): boolean => value >= 0 && value <= 1;
/** Some trackers write −1 for no track. */
const isTrackId = (value: number): boolean => Number.isInteger(value) && value >= -1;

function startsWithBox(values: Values): boolean {
  const { x1, y1, x2, y2 } = centredBox(values);
  return x2 > x1 && y2 > y1 && Math.min(x1, y1) >= -SLACK && Math.max(x2, y2) <= 1 + SLACK;
}

function isInBox(values: Values, at: number): boolean {
  const { x1, y1, x2, y2 } = centredBox(values);
  const [x, y] = [values[at], values[at + 1]];
  return x >= x1 - SLACK && x <= x2 + SLACK && y >= y1 - SLACK && y <= y2 + SLACK;
}

/** Where each keypoint of `size` values starts, if they fill the row up to its `tail`. */
function keypointsOf(values: Values, size: number, tail = 0): number[] | undefined {
  const count = (values.length - 4 - tail) / size;
  if (!Number.isInteger(count) || count < 1) return undefined;
  return Array.from({ length: count }, (_, point) => 4 + size * point);
}

/** Whether the keypoints lie in the box. One that is not labelled is at 0, 0 or has no value. */
function fitsKeypoints(values: Values, size: number, tail = 0): boolean {
  const starts = startsWithBox(values) && keypointsOf(values, size, tail);
  return !!starts && holdsFor(starts, (at) => isInBox(values, at) || !(values[at] > 0 || values[at + 1] > 0));
}

/** Whether each keypoint ends in COCO's visibility: 0, 1 or 2. */
const hasVisibilities = (values: Values): boolean =>
  keypointsOf(values, 3)?.every((at) => [0, 1, 2].includes(values[at + 2])) ?? false;

/** Whether the values make a polygon as tools do: convex, closed, or along the edges of pixels. */
function looksOutlined(values: Values): boolean {
  const at = (index: number) => values[index % values.length];
  if (at(0) === at(2) || at(1) === at(3)) return true;
  if (at(0) === values.at(-2) && at(1) === values.at(-1)) return true;
  let turned = 0;
  for (let x = 0; x < values.length; x += 2) {
    const [into, out] = [x, x + 2].map((from) =>
      Math.atan2(at(from + 3) - at(from + 1), at(from + 2) - at(from)),
    );
    turned += Math.acos(Math.cos(out - into));
  }
  // A convex outline turns by one full circle, and any other by more.
  return turned < 2.01 * Math.PI;
}

/** What the last `length` values are, if they can be a score, a track id or both. */
function readTail(values: Values, length: number): Extra[] | undefined {
  const [before, last] = values.subarray(-2);
  if (length === 0) return [];
  if (length === 2) return isScore(before) && isTrackId(last) ? ['scores', 'track ids'] : undefined;
  if (isTrackId(last) && last !== 1) return ['track ids'];
  return isScore(last) ? ['scores'] : undefined;
}

const box = (...extras: Extra[]): RowKind => ({ shape: 'box', tail: 0, extras });

const posed = (pointSize: number, extras: Extra[] = []): RowKind => ({
  shape: 'box',
  pointSize,
  tail: extras.length,
  extras,
});

/** The kind of rows whose keypoints the settings declare. They end in a score or a track id only if all do. */
function declaredKind(rows: readonly Values[], [count, size]: PointShape): RowKind {
  const tail = (rows.at(0)?.length ?? 0) - 4 - count * size;
  const endsSo = (row: Values) =>
    row.length === rows[0].length && !!readTail(row, tail) && !(size === 2 && hasVisibilities(row));
  return posed(size, (tail === 1 || tail === 2) && rows.every(endsSo) ? readTail(rows[0], tail) : []);
}

const UNCLEAR =
  'the rows may be polygons, or boxes with keypoints. Add "task: segment" to data.yaml for polygons, ' +
  'or "kpt_shape" for keypoints.';

const UNCLEAR_COLUMN =
  '6 values may be a class and a box with a score or a track id, before or after it, or with an angle. ' +
  'Remove the extra column, or write a turned box as its four corners.';

const UNCLEAR_TRIANGLE =
  'the rows may be triangles, or boxes that end in a score and a track id. Add "task: segment" to data.yaml ' +
  'for triangles, or remove the last two columns.';

const areScores = (column: readonly number[]): boolean =>
  column.length >= ENOUGH_SCORES && column.every((value) => value >= LEAST_SCORE && value <= 1);

/** Unlike degrees, track ids pass 360, or count up from 1. A column of 0 or −1 alone turns no box either. */
function areTrackIds(column: readonly number[]): boolean {
  const ids = new Set(column);
  const largest = column.reduce((most, id) => Math.max(most, id), -1);
  const countUp = !ids.has(0) && 2 * ids.size >= largest;
  return column.every(isTrackId) && (largest > 360 || largest <= 0 || countUp);
}

/** The kind of rows that hold a box and one more value, if only one fits them all. */
function findExtraColumn(rows: readonly Values[]): RowKind | typeof UNCLEAR_COLUMN {
  const leads = [0, 1].filter((lead) => holdsFor(rows, (row) => startsWithBox(row.subarray(lead))));
  const kinds = leads.flatMap((lead): RowKind[] => {
    const column = rows.map((row) => row[lead ? 0 : 4]);
    if (areScores(column)) return [{ ...box('scores'), lead }];
    return areTrackIds(column) ? [{ ...box('track ids'), lead }] : [];
  });
  return kinds.length === 1 ? kinds[0] : UNCLEAR_COLUMN;
}

/** The kind of rows that all hold a box and the same number of keypoints. */
function findKeypoints(rows: readonly Values[]): RowKind | typeof UNCLEAR | undefined {
  if (rows.some(({ length }) => length !== rows[0].length)) return undefined;
  if (rows.every(hasVisibilities) && holdsFor(rows, startsWithBox)) return posed(3);
  for (const tail of [0, 1, 2]) {
    for (const size of [3, 2]) {
      if (!holdsFor(rows, (row) => !!readTail(row, tail) && fitsKeypoints(row, size, tail))) continue;
      const kind = posed(size, readTail(rows[0], tail));
      // Read as a polygon's second corner, the box's size lies anywhere.
      if (rows.length >= ENOUGH_ROWS && holdsFor(rows, (row) => !isInBox(row, 2), 0.5)) return kind;
      if (rows[0].length % 2 === 1 || !rows.every(looksOutlined)) return UNCLEAR;
    }
  }
}

/**
 * Decides what a data set's rows hold, given all those of more than a box's values, what its settings declare,
 * and whether it has plain boxes too.
 */
export function classifyRows(
  rows: readonly Values[],
  declared?: { shape: PointShape } | 'polygons',
  hasPlainBoxes = false,
): RowClassifier {
  if (typeof declared === 'object') {
    const kind = declaredKind(rows, declared.shape);
    return () => kind;
  }
  const scored = rows.filter(({ length }) => length === 5);
  const longer = rows.filter(({ length }) => length > 5);
  const isTracked = (row: Values) => row.length === 6 && !!readTail(row, 2);
  const extraColumn = findExtraColumn(scored);
  // Triangles that end on the image's edge fit too. A program that saves scores gives every row one.
  const areTracked =
    !declared && !hasPlainBoxes && longer.every(isTracked) && holdsFor(longer, startsWithBox);
  const mayBeTriangles = longer.length < ENOUGH_ROWS && longer.every((row) => isScore(row[5]));
  const keypoints = declared || areTracked ? undefined : findKeypoints(longer);
  const areOdd = longer.every(({ length }) => length % 2 === 1);
  // No corner lies at 2, so a larger whole number is a track id, and then a 1 is too.
  const haveIds = longer.every((row) => readTail(row, 2)) && longer.some((row) => row[row.length - 1] > 1);

  return (values) => {
    const { length } = values;
    const last = values[length - 1];
    if (length === 5) return extraColumn;
    if (areTracked) return mayBeTriangles ? UNCLEAR_TRIANGLE : box('scores', 'track ids');
    if (isTracked(values) && !isScore(last) && startsWithBox(values)) return box('scores', 'track ids');
    if (keypoints) return keypoints;
    if (hasVisibilities(values) && values.includes(2) && startsWithBox(values)) return posed(3);
    const tail = length % 2 || (haveIds && length > 6 ? 2 : 0);
    const extras = (tail !== 1 || areOdd) && readTail(values, tail);
    if (extras) return { shape: 'polygon', tail, extras };
    return `${length + 1} values make neither a box nor a polygon. If they end in keypoints, add "kpt_shape" to data.yaml.`;
  };
}
