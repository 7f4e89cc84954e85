// Which classes a call wants, at which scores, and whether they suppress each other.
import { areaOf, DetError, type Results } from '@det/core';
import { z } from 'zod';
import type { Network, Predictions } from '../network/network.ts';
import { suppressAcrossClasses } from './views/overlaps.ts';

export const classFilterSchema = z.object({
  /** Only these classes are found, by name. The others take up none of `maxDetections`. */
  classes: z.array(z.string()).min(1).readonly().optional(),
  /** Thresholds by class name, each in the place of `threshold`. */
  classThresholds: z.record(z.string(), z.number().min(0).max(1)).optional(),
  /** NMS across classes: of two boxes that overlap by more than `nms`, the lower is dropped whatever its class. */
  agnosticNms: z.boolean().optional(),
});

export interface ClassFilter {
  /** What each class's scores must exceed, by `classId`. */
  thresholdsByClassId?: number[];
  /** The IoU of NMS across classes. */
  agnosticIou?: number;
}

/** No score exceeds it. */
const unreachable = 1;
const mostNamesListed = 100;

function checkNames(given: readonly string[], known: readonly string[], option: string): void {
  const names = new Set(known);
  const unknown = given.find((name) => !names.has(name));
  if (unknown === undefined) return;
  const more = known.length > mostNamesListed ? ` and ${known.length - mostNamesListed} more` : '';
  throw new DetError(
    'bad-option',
    `The model has no class '${unknown.slice(0, 200)}'. Its classes are ${known.slice(0, mostNamesListed).join(', ')}${more}.`,
    { option },
  );
}

/** Each class's threshold, unless all have the one. Where classes form a tree, a name also stands for those under it. */
export function thresholdsByClassId(
  model: { classes: readonly string[]; network: Network },
  { classes, classThresholds = {} }: z.output<typeof classFilterSchema>,
  threshold: number,
): number[] | undefined {
  const own = new Map(Object.entries(classThresholds));
  if (!classes && own.size === 0) return undefined;
  const { classes: known, network } = model;
  checkNames(classes ?? [], known, 'classes');
  checkNames([...own.keys()], known, 'classThresholds');
  const wanted = new Set(classes ?? known);
  return known.map((_, classId) => {
    const path = (network.pathOf?.(classId) ?? [classId]).map((node) => known[node]);
    if (!path.some((name) => wanted.has(name))) return unreachable;
    return path.reduce((inherited, name) => own.get(name) ?? inherited, threshold);
  });
}

/** `classThresholds` from texts such as `person=0.3`. A name may hold `=` itself. `what` starts a message. */
export function parseClassThresholds(
  texts: readonly string[] | undefined,
  what: string,
): Record<string, number> | undefined {
  if (!texts) return undefined;
  const thresholds = new Map<string, number>();
  const refusal = (problem: string) =>
    new DetError('bad-option', `${what}: ${problem}.`, { option: 'classThresholds' });
  for (const text of texts) {
    const [, name, score] = /^(.*)=(\d+(?:\.\d*)?|\.\d+)$/s.exec(text) ?? [];
    if (!(Number(score) <= 1)) {
      const expected = 'a class and a score from 0 to 1, such as person=0.3';
      throw refusal(`expected ${expected}, but received '${text.slice(0, 200)}'`);
    }
    if (thresholds.has(name)) throw refusal(`'${name.slice(0, 200)}' has two thresholds. Keep one`);
    thresholds.set(name, Number(score));
  }
  return Object.fromEntries(thresholds);
}

/**
 * The rows of one image's predictions that pass, best first, and whether any did not. A network need not know of
 * `classThresholds`: one that does only saves the rows that this would drop.
 */
export function filterRows(
  { boxes, scores, classes }: Results<Predictions>,
  { thresholdsByClassId: thresholds, agnosticIou }: ClassFilter,
): { kept: number[]; dropsSome: boolean } {
  const found = [...classes.data].flatMap((classId, row) => {
    const [x1, y1, x2, y2] = boxes.data.subarray(4 * row, 4 * row + 4);
    const box = { x1, y1, x2, y2 };
    return classId >= 0 && areaOf(box) > 0 ? { row, classId, score: scores.data[row], box } : [];
  });
  const wanted = thresholds ? found.filter(({ classId, score }) => score > thresholds[classId]) : found;
  const kept = suppressAcrossClasses(wanted, agnosticIou).map(({ row }) => row);
  return { kept, dropsSome: kept.length < found.length };
}
