import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { DetError, listImages } from '@det/core';
import { isImageName } from '@det/core/internal';
import { z } from 'zod';
import type { Problem } from './dataset.ts';
import { withoutDrawings } from './own-pictures.ts';
import { unzipped } from './zip.ts';

/** One path or several, as a list. */
export const pathList = z.union([z.string(), z.array(z.string())]).transform((paths) => [paths].flat());

async function photosAt(path: string, problems: Problem[]): Promise<string[]> {
  if (isImageName(path) && statSync(path, { throwIfNoEntry: false })?.isFile()) return [resolve(path)];
  const photos = await withoutDrawings(await listImages(resolve(await unzipped(path))), problems);
  if (photos.length > 0) return photos;
  throw new DetError('bad-dataset', `${path}: no photos were found. Give a folder or a zip that holds some.`);
}

/** The absolute paths of the photos at `paths`: folders, zips or single photos. det's own drawings are left out. */
export async function listPhotos(paths: readonly string[], problems: Problem[] = []): Promise<string[]> {
  const lists: string[][] = [];
  for (const path of paths) lists.push(await photosAt(path, problems));
  return [...new Set(lists.flat())];
}
