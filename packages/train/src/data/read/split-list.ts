import { readLines } from '@det/core/internal';
import type { Problem } from '../dataset.ts';

/** The lines of a file that lists a split's images. An empty one is reported. */
export async function readSplitList(file: string, problems: Problem[]): ReturnType<typeof readLines> {
  const lines = await readLines(file);
  if (lines.length === 0) problems.push({ file, message: 'it lists no image, so it is left out' });
  return lines;
}
