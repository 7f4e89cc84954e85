import { parseOptions } from '@det/core';
import { z } from 'zod';

/** A path or a model's name. Messages quote these whole, so a file's contents in their place must not get that far. */
export const pathSchema = z.string().max(4096);

const argumentSchema = z.object({ path: pathSchema });

export function checkPath(path: unknown, caller: string): void {
  parseOptions(argumentSchema, { path }, caller);
}
