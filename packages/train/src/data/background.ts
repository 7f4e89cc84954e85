import { type Dataset, type Problem, selectSplit } from './dataset.ts';
import { mapFiles, stemOf } from './files.ts';
import { hasObjects } from './hold-out.ts';
import { listPhotos } from './photos.ts';
import { problemsByFolder } from './problems.ts';
import { cleanImage } from './read/clean.ts';

/**
 * The data set with the photos at `paths` as training images in which there is nothing to find. `val` and `test`
 * stay as they are, so that runs with and without the photos can be compared.
 */
export async function withBackground(dataset: Dataset, paths: readonly string[]): Promise<Dataset> {
  const problems: Problem[] = [];
  const photos = new Set(await listPhotos(paths, problems));
  const present = selectSplit(dataset, 'all').filter(({ file }) => photos.delete(file));
  const labelled = present.filter(hasObjects).map(({ file }) => file);
  const cleaned = await mapFiles(photos, (file) =>
    cleanImage(
      { id: `background/${stemOf(file)}`, file, splits: [], objects: [] },
      { position: 'object', units: 'pixels' },
    ),
  );
  const samples = cleaned.flatMap(({ sample }) => sample ?? []);
  const { splits, loaded } = dataset;
  return {
    ...dataset,
    splits: { ...splits, train: (splits.train ?? []).concat(samples) },
    loaded: loaded && { ...loaded, samples: loaded.samples.concat(samples) },
    problems: dataset.problems.concat(
      cleaned.flatMap((outcome) => outcome.problems),
      problemsByFolder(labelled, 'with labelled objects not taken as background'),
      problems,
    ),
  };
}
