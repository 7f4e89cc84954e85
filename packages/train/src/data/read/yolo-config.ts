import { existsSync } from 'node:fs';
import { dirname, extname, resolve } from 'node:path';
import { DetError } from '@det/core';
import type { Problem } from '../dataset.ts';
import { findSplitLists, type SplitName, splitOfPath, splitOfWord } from '../split-names.ts';
import { startMatches } from '../text.ts';
import { type Survey, withExtension } from './survey.ts';
import { YOLO_ROW } from './yolo-rows.ts';
import { findSettingsFiles, readSettings, type Settings } from './yolo-settings.ts';

export interface YoloConfig {
  settings?: Settings;
  /** Each a folder of images or a text file that lists them, as an absolute path that exists. */
  sources: { split: SplitName; path: string }[];
}

/** The data.yaml, or else the Darknet .data file, nearest to the root. */
function findSettingsFile({ root, entry, documents }: Survey): string | undefined {
  if (entry) return entry;
  const [first, second] = findSettingsFiles(documents);
  if (second && first.distance === second.distance) {
    throw new DetError(
      'bad-dataset',
      `${root}: both ${first.file} and ${second.file} describe a data set. Give the path of one of them.`,
    );
  }
  return first?.file;
}

/**
 * Where a path in a settings file leads. Exports carry paths from other computers and stray `../`, so leading
 * folders are dropped until it exists, but not the split's own: `test/images` must never become `images`.
 */
export function locate(written: string, settingsFile: string, base = ''): string | undefined {
  const folder = dirname(settingsFile);
  const portable = (path: string) => path.replaceAll('\\', '/');
  const parts = portable(written).split('/').filter(Boolean);
  const shortest = splitOfPath(parts.at(-2) ?? '') && !splitOfPath(parts.at(-1) ?? '') ? 2 : 1;
  const tails = parts.map((_, start) => parts.slice(start)).filter((tail) => tail.length >= shortest);
  return [
    resolve(folder, portable(base), portable(written)),
    ...tails.map((tail) => resolve(folder, ...tail)),
  ].find((path) => existsSync(path));
}

/** Reads the settings and the sources of each split, from whichever files the layout keeps them in. */
export async function readYoloConfig(survey: Survey, problems: Problem[]): Promise<YoloConfig> {
  const file = findSettingsFile(survey);
  if (!file) {
    const sources = findSplitLists(withExtension(survey.documents, '.txt'))
      .map(({ file: path, split }) => ({ split, path }))
      // test.txt may be the labels of test.jpg.
      .filter(({ path }) => !startMatches(path, YOLO_ROW));
    return { sources };
  }
  const settings = await readSettings(file);
  const sources = settings.entries.flatMap(([key, written]) => {
    const split = splitOfWord(key);
    const path = split && locate(written, file, settings.base);
    // With the images elsewhere, the folders of the labels give the same split.
    const isMoved = survey.imagesElsewhere && !extname(written) && splitOfPath(written) === split;
    if (split && !path && !isMoved)
      problems.push({ file, message: `"${key}" is ${written}, which was not found` });
    return split && path ? [{ split, path }] : [];
  });
  return { settings, sources };
}
