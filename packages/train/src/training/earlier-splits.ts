// The rules that divide a data set may change between a run's start and its resumption, but its split must not.
import { dirname, relative } from 'node:path';
import type { Dataset, Sample } from '../data/dataset.ts';
import { hasObjects, holdOutByName } from '../data/hold-out.ts';
import { splitOfPath } from '../data/split-names.ts';

type Loaded = NonNullable<Dataset['loaded']>;
type Sides = Record<'train' | 'val', readonly Sample[]>;

const filesOf = (samples: readonly Sample[] = []): Set<string> => new Set(samples.map(({ file }) => file));

/** The places of a held-out `val` among the samples as they were read, for a run to store. */
export function heldOutPlaces({ seededSplit, loaded, splits }: Dataset): number[] | undefined {
  if (!seededSplit || !loaded) return undefined;
  const val = filesOf(splits.val);
  return loaded.samples.flatMap(({ file }, place) => (val.has(file) ? place : []));
}

const divide = (samples: readonly Sample[], heldOut: ReadonlySet<Sample>): Sides => ({
  train: samples.filter((sample) => !heldOut.has(sample)),
  val: samples.filter((sample) => heldOut.has(sample)),
});

/** Version 0.1 took the innermost word in a path for a split, whatever lay beside it. */
function byInnermostWord({ root, samples }: Loaded, format: Dataset['format']): Sides {
  const isFileNamed = format === 'coco' || format === 'cvat';
  const wordOf = (path: string) => splitOfPath(relative(root, path).replace(/^\.\..*[\\/]/, ''));
  const named = samples.map(
    ({ file, labelFile = file }) =>
      wordOf(isFileNamed ? labelFile : dirname(labelFile)) ?? wordOf(dirname(file)),
  );
  const within = (split?: string): Sample[] => samples.filter((_, place) => named[place] === split);
  const train = within(named.includes('train') ? 'train' : undefined);
  const val = within('val');
  return val.some(hasObjects) || !train.some(hasObjects)
    ? { train, val }
    : divide(train, holdOutByName(train));
}

/** The data set as a stored run may have divided it: by its `heldOut` places, or else by version 0.1's rules. */
export function* earlierSplits(dataset: Dataset, heldOut?: readonly number[]): Generator<Dataset> {
  const { loaded, splits, format } = dataset;
  if (!loaded) return;
  // Classes may have been chosen, or proposals added, since the samples were read.
  const present = new Map(
    Object.values(splits)
      .flat()
      .map((sample) => [sample.file, sample]),
  );
  const asPresent = (samples: readonly Sample[]): Sample[] =>
    samples.flatMap(({ file }) => present.get(file) ?? []);
  const dividedAs = ({ train, val }: Sides): Dataset => ({
    ...dataset,
    splits: { train: asPresent(train), val: asPresent(val) },
  });
  const used = filesOf([...splits.train, ...splits.val]);
  const pool = loaded.samples.filter(({ file }) => used.has(file));
  if (heldOut) {
    yield dividedAs(divide(pool, new Set(heldOut.map((place) => loaded.samples[place]))));
    return;
  }
  if (dataset.seededSplit) yield dividedAs(divide(pool, holdOutByName(pool)));
  yield dividedAs(byInnermostWord(loaded, format));
}
