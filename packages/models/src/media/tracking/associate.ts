import { type Box, iouOf } from '@det/core/portable';
import { munkres } from 'munkres';
import { neighboursAmong } from '../../inference/views/overlaps.ts';

export interface ClassBox {
  classId: number;
  box: Box;
}

/**
 * Pairs each row with at most one column of its class that overlaps it by more than `minIou`, so that the pairs'
 * IoU above that has the largest sum.
 */
export function associate<Row extends ClassBox, Column extends ClassBox>(
  rows: readonly Row[],
  columns: readonly Column[],
  minIou: number,
): [Row, Column][] {
  const gain = (row: Row, column: Column): number =>
    row.classId === column.classId ? Math.max(0, iouOf(row.box, column.box) - minIou) : 0;
  const neighbours = neighboursAmong(columns);
  const candidatesOf = (row: Row): Column[] =>
    neighbours(row.box)
      .filter((index) => gain(row, columns[index]) > 0)
      .sort((a, b) => a - b)
      .map((index) => columns[index]);
  const candidates = new Map(rows.map((row) => [row, candidatesOf(row)]));
  const suitors = new Map<Column, Row[]>(columns.map((column) => [column, []]));
  for (const [row, own] of candidates) for (const column of own) suitors.get(column)?.push(row);

  // The assignment's time is cubic, so each group of boxes that compete with each other is solved alone.
  const pairs: [Row, Column][] = [];
  for (const [first, own] of candidates) {
    if (own.length === 0) continue;
    const [rivals, wanted] = [new Set([first]), new Set<Column>()];
    for (const row of rivals) {
      for (const column of candidates.get(row) ?? []) {
        if (wanted.has(column)) continue;
        wanted.add(column);
        for (const rival of suitors.get(column) ?? []) rivals.add(rival);
      }
      candidates.delete(row);
    }
    const [groupRows, groupColumns] = [[...rivals], [...wanted]];
    const costs = groupRows.map((row) => groupColumns.map((column) => -gain(row, column)));
    for (const [y, x] of munkres(costs)) if (costs[y][x] < 0) pairs.push([groupRows[y], groupColumns[x]]);
  }
  return pairs;
}
