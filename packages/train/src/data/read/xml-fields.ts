import { DetError } from '@det/core';
import type { XmlElement } from '@det/core/internal';
import { expectedDecimal, parseDecimal } from '../fields.ts';

export const elementError = (file: string, { line }: XmlElement, cause: string): Error =>
  new DetError('bad-dataset', `${file}: line ${line}: ${cause}. Correct it or export the labels again.`);

/** The number in `text`, which is the value called `name` in `element`. */
export function xmlNumber(file: string, element: XmlElement, name: string, text = ''): number {
  const value = parseDecimal(text.trim());
  if (!Number.isNaN(value)) return value;
  const found = JSON.stringify(text.trim().slice(0, 40));
  throw elementError(file, element, `expected ${expectedDecimal(text)} for ${name} but found ${found}`);
}

/** CVAT's `points`, as x, y, x, y… */
export function xmlPoints(file: string, element: XmlElement): number[] {
  const pairs = (element.attributes.points ?? '').split(';').filter((pair) => pair.trim());
  return pairs.flatMap((pair) => {
    const values = pair.split(',');
    if (values.length === 2) return values.map((value) => xmlNumber(file, element, 'points', value));
    const found = JSON.stringify(pair.slice(0, 40));
    throw elementError(file, element, `expected "x,y" with decimal points for each point but found ${found}`);
  });
}
