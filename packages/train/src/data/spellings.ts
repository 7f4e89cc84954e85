import { mention } from '@det/core/wording';
import type { Problem } from './dataset.ts';

/** The classes whose names differ only in case or spacing. */
export function doubtfulSpellings(file: string, classes: readonly string[]): Problem[] {
  const spellings = new Map<string, string>();
  return classes.flatMap((name) => {
    const key = name.toLowerCase().replace(/[\s_-]/g, '');
    const other = spellings.get(key);
    spellings.set(key, name);
    if (other === undefined) return [];
    const remedy = `${mention('renameClasses')} joins them`;
    return { file, message: `the classes "${other}" and "${name}" may be one, spelt two ways; ${remedy}` };
  });
}
