import { isSealed } from '@det/core/internal';
import type { Problem } from './dataset.ts';
import { mapFiles } from './files.ts';
import { problemsByFolder } from './problems.ts';

/** The images without det's own drawings, sheets and previews, which are reported. */
export async function withoutDrawings(images: readonly string[], problems: Problem[]): Promise<string[]> {
  const isDrawn = await mapFiles(images, isSealed);
  const drawn = images.filter((_, index) => isDrawn[index]);
  problems.push(...problemsByFolder(drawn, 'that det drew left out'));
  return images.filter((_, index) => !isDrawn[index]);
}
