import { DetError } from '@det/core';
import { readLines } from '@det/core/internal';
import { z } from 'zod';
import { pathSchema } from '../network/path-schema.ts';

/** Names of classes, or a text file with one a line. */
export const namesSchema = z.union([pathSchema, z.array(z.string())]);
export type Names = z.output<typeof namesSchema>;

type Completion = (names: string[]) => string[] | undefined;

const sourceOf = (names: Names): string => (typeof names === 'string' ? names : 'names');

/**
 * It is an error unless there are `count`, once `complete` has added any that a list may leave out or dropped any
 * that it may have besides.
 */
export async function readNames(names: Names, count: number, complete?: Completion): Promise<string[]> {
  const given = typeof names === 'string' ? (await readLines(names)).map(({ text }) => text) : names;
  const list = complete?.(given) ?? given;
  if (list.length === count) return list;
  throw new DetError(
    'bad-option',
    `${sourceOf(names)} lists ${list.length} classes, but the model has ${count}.`,
    { option: 'names' },
  );
}

/** The classes of a model that has `stored`, or that many without names. They must differ. */
export async function resolveNames(
  names: Names | undefined,
  stored: string[] | number,
  complete?: Completion,
): Promise<string[]> {
  const own =
    typeof stored === 'number' ? Array.from({ length: stored }, (_, index) => String(index)) : stored;
  if (names === undefined) return own;
  const list = await readNames(names, own.length, complete);
  const lastPlaces = new Map(list.map((name, index) => [name, index]));
  const repeated = list.find((name, index) => lastPlaces.get(name) !== index);
  if (repeated === undefined) return list;
  throw new DetError(
    'bad-option',
    `${sourceOf(names)} lists '${repeated}' twice. Give every class a name of its own.`,
    { option: 'names' },
  );
}
