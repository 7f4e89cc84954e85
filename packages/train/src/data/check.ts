import { existsSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { type Dataset, type Problem, type Sample, selectSplit } from './dataset.ts';
import { findBadImages } from './image-checks.ts';
import { type LoadDatasetOptions, readDataset } from './load.ts';
import { findSharedImages } from './shared-images.ts';
import { doubtfulSpellings } from './spellings.ts';
import { describeDataset, type Statistics } from './statistics.ts';

export interface CheckedDataset {
  /** What could be read. Its `problems` hold everything that was found, those that stop training first. */
  dataset: Dataset;
  statistics: Statistics;
  /** The label files and images that training would refuse. */
  unreadable: string[];
}

function untrainedClasses(file: string, { classes, splits }: Statistics): Problem[] {
  return classes
    .filter(({ objects, images }) => splits.train && images > 0 && objects.train === 0)
    .map(({ name }) => ({
      file,
      message: `the class "${name}" has no object in train, so it cannot be learnt`,
    }));
}

/** A repeated box can never be found twice, so it lowers the score. */
function repeatedBoxes({ file, labelFile = file, objects }: Sample, classes: readonly string[]): Problem[] {
  const seen = new Set<string>();
  return objects.flatMap(({ classId, box: { x1, y1, x2, y2 } }) => {
    const before = seen.size;
    if (seen.add(`${classId} ${x1} ${y1} ${x2} ${y2}`).size > before) return [];
    const place = `(${Math.round(x1)}, ${Math.round(y1)}) in ${basename(file)}`;
    return { file: labelFile, message: `the "${classes[classId]}" box at ${place} is there twice` };
  });
}

/**
 * Loads a data set as `loadDataset` does, but goes on past label files that cannot be read. It then decodes every
 * image, and looks for images in two splits, repeated boxes and doubtful classes.
 */
export async function checkDataset(
  paths: string | readonly string[],
  options: LoadDatasetOptions = {},
): Promise<CheckedDataset> {
  const { dataset, errors } = await readDataset(paths, options);
  const first = resolve([paths].flat()[0]);
  const samples = selectSplit(dataset, 'all');
  const statistics = describeDataset(dataset);
  // Loading has reported these, folder by folder.
  const missing = new Set(
    samples.filter(({ file, image }) => !image && !existsSync(file)).map(({ file }) => file),
  );
  const { unreadable, damaged } = await findBadImages(samples.filter(({ file }) => !missing.has(file)));
  const found = [
    errors,
    unreadable,
    dataset.problems,
    damaged,
    await findSharedImages(dataset),
    untrainedClasses(first, statistics),
    doubtfulSpellings(first, dataset.classes),
    samples.flatMap((sample) => repeatedBoxes(sample, dataset.classes)),
  ].flat();
  // Loading too reports a broken header, and the spellings of several data sets.
  const problems = [...new Map(found.map((problem) => [JSON.stringify(problem), problem])).values()];
  return {
    dataset: { ...dataset, problems },
    statistics,
    unreadable: [...errors, ...unreadable].map(({ file }) => file).concat([...missing]),
  };
}
