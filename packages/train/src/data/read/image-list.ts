import type { z } from 'zod';
import type { Problem } from '../dataset.ts';
import { stemOf } from '../files.ts';
import { parseEntry, streamList } from '../json-lists.ts';
import { splitOfFolder, splitOfLabelFile } from '../split-names.ts';
import { anyStartMatches, filesThatStart } from '../text.ts';
import { ClassList } from './class-list.ts';
import { type LabelFormat, readEach } from './labels.ts';
import { type ListedImage, locateImages } from './listed-images.ts';
import { labelCandidates } from './survey.ts';
import { reportUnusedLabelFiles } from './unused.ts';

export type ListEntry = Omit<ListedImage, 'labelFile' | 'split'>;

interface ImageList<Entry> extends Pick<LabelFormat, 'description' | 'position' | 'units'> {
  /** Matches the start of its files. */
  start: RegExp;
  entry: z.ZodType<Entry>;
  /** Gives undefined for an image that is left out. */
  readEntry(entry: Entry, classes: ClassList, report: (message: string) => void): ListEntry | undefined;
}

/** A format whose files are JSON lists with an entry for each image. Classes are the names that occur, sorted. */
export function imageListFormat<Entry>({
  start,
  entry,
  readEntry,
  ...format
}: ImageList<Entry>): LabelFormat {
  return {
    ...format,

    recognises: (survey) => anyStartMatches(labelCandidates(survey, '.json'), start),

    async read(survey, findings) {
      const classes = new ClassList();
      const readFile = async (labelFile: string, problems: Problem[]): Promise<ListedImage[]> => {
        const report = (message: string) => problems.push({ file: labelFile, message });
        const entries: (ListEntry | undefined)[] = [];
        for await (const values of streamList(labelFile)) {
          for (const value of values) {
            const where = () => `${labelFile}: entry ${entries.length + 1}`;
            entries.push(readEntry(parseEntry(entry, value, where), classes, report));
          }
        }
        // The file of one image is named after it, and the image may be called test.jpg.
        const isOwn = entries.length === 1 && stemOf(entries[0]?.name ?? '') === stemOf(labelFile);
        const split = (isOwn ? splitOfFolder : splitOfLabelFile)(survey.root, labelFile);
        return entries.flatMap((image) => (image ? { ...image, labelFile, split } : []));
      };
      const files = await filesThatStart(labelCandidates(survey, '.json'), start);
      reportUnusedLabelFiles(survey, '.json', files, findings.problems);
      const listed = await readEach(files, findings, readFile);
      const images = locateImages(survey, listed.flat(), findings.problems);
      return { classes: classes.sorted(images), images };
    },
  };
}
