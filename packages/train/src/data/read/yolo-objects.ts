import { groupBy } from '@det/core/internal';
import type { KeypointLayout } from '@det/models';
import { joinLayouts } from '../keypoint-layouts.ts';
import { errorProblem } from '../problems.ts';
import type { Findings, StatedImage } from './labels.ts';
import { type findNameLists, joinNameLists, type NameList } from './yolo-classes.ts';
import type { YoloConfig } from './yolo-config.ts';
import { YoloKeypoints } from './yolo-keypoints.ts';
import { classifyRows } from './yolo-row-kinds.ts';
import { finishRow, rowError, type YoloRow } from './yolo-rows.ts';

interface RowImage extends StatedImage {
  objects: YoloRow[];
}

/** Gives the rows that share a list of names their classes and shapes. It returns the images that it refuses, and the layouts of the rows' points. */
function finishRows(
  images: readonly RowImage[],
  { file: listFile, names, rows: declared }: NameList,
  classIds: readonly (number | undefined)[],
  { problems, errors }: Findings,
): { refused: RowImage[]; layouts: KeypointLayout[] } {
  const longRows: Float64Array[] = [];
  for (const { objects } of images) for (const { values } of objects) if (values) longRows.push(values);
  const hasPlainBoxes = images.some(({ objects }) => objects.some(({ values }) => !values));
  const kindOf = classifyRows(longRows, declared, hasPlainBoxes);
  const points = new YoloKeypoints(
    typeof declared === 'object' ? declared : undefined,
    longRows,
    kindOf,
    problems,
  );
  const told = new Set<string>();
  const finish = (file: string, row: YoloRow) => {
    const classId = classIds[row.classId];
    if (classId === undefined) {
      const cause = `class ${row.classId} is not among the names, which run from 0 to ${classIds.length - 1}`;
      throw rowError(file, row.position, cause, `Correct the row, or add the name to ${listFile}`);
    }
    if (row.values) {
      const kind = kindOf(row.values);
      finishRow(file, row, row.values, kind);
      if (kind.pointSize) points.finish(file, row, row.values, kind, names[row.classId]);
    }
    row.classId = classId;
    if (!row.extras) return;
    const reading = `${row.segmentation ? 'polygons' : 'boxes'} with ${row.extras.join(' and ')} that are not used`;
    if (!told.has(reading))
      problems.push({ file, message: `line ${row.position}: such rows are read as ${reading}` });
    told.add(reading);
  };
  const refused = images.filter(({ labelFile = '', objects }) => {
    try {
      for (const row of objects) finish(labelFile, row);
      return false;
    } catch (error) {
      errors.push(errorProblem(labelFile, error));
      return true;
    }
  });
  return { refused, layouts: [...points.layouts.values()] };
}

/** Reads what the rows' numbers mean, which takes all of them. */
export function interpretRows(
  root: string,
  images: RowImage[],
  { main, listOf }: Awaited<ReturnType<typeof findNameLists>>,
  { settings }: YoloConfig,
  findings: Findings,
) {
  const labelled = images.filter(({ labelFile }) => labelFile);
  const groups = groupBy(labelled, ({ labelFile = '' }) => listOf(labelFile));
  const numbersIn = (group: RowImage[]) => {
    const numbers = new Set<number>();
    for (const { objects } of group) for (const { classId } of objects) numbers.add(classId);
    return numbers;
  };
  const used = new Map([...groups].map(([list, group]) => [list, numbersIn(group)]));
  const { classes, classIds } = joinNameLists(main, used, findings.problems);
  const finished = [...groups].map(([list, group]) =>
    finishRows(group, { ...list, rows: list.rows ?? settings?.rows }, classIds.get(list) ?? [], findings),
  );
  const refused = new Set(finished.flatMap((group) => group.refused));
  const keypoints = joinLayouts(
    root,
    finished.flatMap(({ layouts }) => layouts),
  );
  return { classes, keypoints, images: images.filter((image) => !refused.has(image)) };
}
