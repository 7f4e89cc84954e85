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
