import { isAbsolute, relative } from 'node:path';
import type { Detector } from '@det/models';
import {
  type Dataset,
  type LoadDatasetOptions,
  loadClassFolders,
  loadDataset,
  type Problem,
  selectClasses,
  withProposals,
} from '@det/train';
import { warn } from './terminal.ts';
import { formatCount } from './wording.ts';

/** The flags that every command with a data set has. */
export interface DataFlags {
  data: string;
  images?: string;
  format?: Dataset['format'];
  crowds?: LoadDatasetOptions['crowds'];
  class?: string[];
  proposals?: string;
}

const problemsShown = 5;

function shortPath(file: string): string {
  const path = relative('.', file) || '.';
  return isAbsolute(file) && path.length < file.length ? path : file;
}

export const describeProblem = ({ file, message }: Problem): string => `${shortPath(file)}: ${message}`;

/** Loads the data set, and warns of its first few problems. */
export async function openData({
  data,
  images,
  format,
  crowds,
  class: classes,
}: DataFlags): Promise<Dataset> {
  if (format === 'folders' && images)
    throw new Error('Class folders hold their own images. Leave out --images.');
  const dataset = await (format === 'folders'
    ? loadClassFolders(data)
    : loadDataset(data, { images, format, crowds }));
  const { problems } = dataset;
  for (const problem of problems.slice(0, problemsShown)) warn(describeProblem(problem));
  if (problems.length > problemsShown) {
    const remedy = format === 'folders' ? '' : ' `det data check` lists them all.';
    warn(`The data set has ${formatCount(problems.length - problemsShown, 'more problem')}.${remedy}`);
  }
  return classes ? selectClasses(dataset, classes) : dataset;
}

/** The data set with the regions of `--proposals`, which `model` must take. */
export async function addProposals(
  data: Dataset,
  { proposals }: DataFlags,
  { model, split }: { model?: Detector; split?: string },
): Promise<Dataset> {
  if (!proposals) return data;
  if (model && !model.network.proposals)
    throw new Error(`${model.name} takes no proposals. R-CNN, SPP-net and Fast R-CNN do.`);
  return withProposals(data, proposals, { split, onWarning: warn });
}
