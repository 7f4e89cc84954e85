// Files that look like a part of the data set, but that reading it did not use.
import { statSync } from 'node:fs';
import { basename, dirname, relative } from 'node:path';
import type { Problem } from '../dataset.ts';
import { stemOf } from '../files.ts';
import { problemsByFolder } from '../problems.ts';
import { splitOfPath } from '../split-names.ts';
import { labelCandidates, type Survey } from './survey.ts';

/** Folders of pictures that were made from the photos. */
const DERIVED_FOLDER = /(^|[\\/])(runs|masks?|segmentation(class|object)\w*|\w*visuali[sz]ations?)($|[\\/])/i;

const RESULTS_FILE = /results|predictions|detections/i;

/** Reports the photos that are not `used`, unless the user chose one label file. `why` follows "3 images". */
export function reportUnusedImages(
  { root, entry, images }: Survey,
  used: ReadonlySet<string | undefined>,
  why: string,
  problems: Problem[],
): void {
  if (entry) return;
  const unused = images.filter((image) => !used.has(image));
  for (const problem of problemsByFolder(unused, `${why} left out`)) {
    if (!DERIVED_FOLDER.test(relative(root, problem.file))) problems.push(problem);
  }
}

/** Reports the files of an extension that are not `recognised`, though they are empty or named as label files are. */
export function reportUnusedLabelFiles(
  survey: Survey,
  extension: string,
  recognised: readonly string[],
  problems: Problem[],
): void {
  const known = new Set(recognised);
  const names = new Set(recognised.map((file) => basename(file)));
  const folders = new Set(recognised.map((file) => dirname(file)));
  let stems: Set<string> | undefined;
  for (const file of labelCandidates(survey, extension)) {
    if (known.has(file) || RESULTS_FILE.test(basename(file))) continue;
    const isEmpty = statSync(file, { throwIfNoEntry: false })?.size === 0;
    if (!names.has(basename(file)) && !splitOfPath(stemOf(file)) && !(isEmpty && folders.has(dirname(file))))
      continue;
    // A file of an image's name is that image's own, perhaps in another format.
    stems ??= new Set(survey.images.map(stemOf));
    if (stems.has(stemOf(file))) continue;
    const cause = isEmpty ? 'it is empty' : 'it does not start as the other label files do';
    problems.push({ file, message: `${cause}, so it is left out` });
  }
}
