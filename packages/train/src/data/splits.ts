import { dirname, relative } from 'node:path';
import { DetError } from '@det/core';
import { groupBy } from '@det/core/internal';
import type { Dataset, Problem, Sample } from './dataset.ts';
import { hasObjects, holdOut } from './hold-out.ts';
import { problemsByFolder } from './problems.ts';
import { SPLIT_NAMES, type SplitName, splitOfFolder, splitOfPath } from './split-names.ts';

export interface PlacedSample {
  sample: Sample;
  /** The splits that the labels put it in; empty when they do not say. */
  splits: readonly SplitName[];
}

/** Two label files for one image in one split are two versions of the labels, and only one can be meant. */
function refuseRepeats(samples: readonly Sample[]): void {
  const labelFiles = new Map<string, string | undefined>();
  for (const { file, labelFile } of samples) {
    const earlier = labelFiles.get(file) ?? labelFile;
    if (earlier !== labelFile) {
      throw new DetError(
        'bad-dataset',
        `${file}: both ${earlier} and ${labelFile} label it. Give the path of the one to use.`,
      );
    }
    labelFiles.set(file, labelFile);
  }
}

/** Images that their folder's name may have been meant to keep out of training. */
function doubtfulFolders(root: string, files: readonly string[]): Problem[] {
  const doubtful = [...groupBy(files, (file) => dirname(file))].flatMap(([folder, within]) => {
    const path = relative(root, folder);
    const word = path.startsWith('..') ? undefined : splitOfPath(path);
    return word && word !== 'train' && !splitOfFolder(root, within[0]) ? within : [];
  });
  return problemsByFolder(doubtful, 'taken as train, since no folder beside theirs is called train');
}

function gather(
  root: string,
  placed: readonly PlacedSample[],
  problems: Problem[],
): Record<SplitName, Sample[]> {
  const splits: Record<SplitName, Sample[]> = { train: [], val: [], test: [] };
  for (const { sample, splits: names } of placed)
    for (const name of new Set(names)) splits[name].push(sample);

  const unplaced = placed.filter((entry) => entry.splits.length === 0).map(({ sample }) => sample);
  const unplacedFiles = unplaced.map(({ file }) => file);
  if (splits.train.length === 0) {
    splits.train = unplaced;
    problems.push(...doubtfulFolders(root, unplacedFiles));
  } else problems.push(...problemsByFolder(unplacedFiles, 'in no split left out'));
  const uses = groupBy(Object.values(splits).flat(), ({ file }) => file);
  const repeated = [...uses].flatMap(([file, samples]) => (samples.length > 1 ? file : []));
  problems.push(...problemsByFolder(repeated, 'used more than once, in one split or across splits'));
  return splits;
}

/** Sorts samples into splits, leaves out splits with no objects, and draws `val` from `train` if it is absent. */
export function arrangeSplits(
  root: string,
  placed: readonly PlacedSample[],
  problems: Problem[],
): Pick<Dataset, 'splits' | 'seededSplit' | 'loaded'> {
  const splits = gather(root, placed, problems);
  for (const name of SPLIT_NAMES) {
    refuseRepeats(splits[name]);
    if (splits[name].length === 0 || splits[name].some(hasObjects)) continue;
    problems.push({ file: root, message: `no image of the ${name} split has an object, so it is left out` });
    splits[name] = [];
  }
  const { train } = splits;
  const seededSplit = splits.val.length === 0 && train.filter(hasObjects).length > 1;
  if (seededSplit) {
    const { heldOut, rule } = holdOut(train);
    splits.train = train.filter((sample) => !heldOut.has(sample));
    splits.val = train.filter((sample) => heldOut.has(sample));
    problems.push({
      file: root,
      message: `there is no validation split, so ${heldOut.size} of ${train.length} images are held out as val (${rule})`,
    });
  }
  const present = Object.entries(splits).filter(([, samples]) => samples.length > 0);
  const loaded = { root, samples: placed.map(({ sample }) => sample) };
  return { splits: Object.fromEntries(present), seededSplit, loaded };
}
