import { basename, isAbsolute, relative, resolve } from 'node:path';
import type { Detector } from '@det/models';
import {
  type Dataset,
  type DatasetFormat,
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
  data: string[];
  images?: string[];
  renameClasses?: Record<string, string>;
  background?: string[];
  format?: DatasetFormat | 'folders';
  crowds?: LoadDatasetOptions['crowds'];
  class?: string[];
  proposals?: string;
}

const problemsShown = 5;

export function shortPath(file: string): string {
  const path = relative('.', file) || '.';
  return isAbsolute(file) && path.length < file.length ? path : file;
}

export const describeProblem = ({ file, message }: Problem): string => `${shortPath(file)}: ${message}`;

/** A short name for the data, for a title. */
export const nameOfData = (paths: readonly string[]): string =>
  paths.map((path) => basename(resolve(path))).join(' + ');

/** The flags that make another command read the same data, for `formatCommand`. */
export function repeatDataFlags(flags: DataFlags) {
  const { data, images, renameClasses = {}, background, format, crowds, proposals } = flags;
  const renames = Object.entries(renameClasses).map((pair) => pair.join('='));
  return {
    data,
    images,
    'rename-classes': renames,
    background,
    format,
    crowds,
    class: flags.class,
    proposals,
  };
}

/** Loads the data set, and warns of its first few problems. */
export async function openData({
  data,
  images,
  renameClasses,
  background,
  format,
  crowds,
  class: classes,
}: DataFlags): Promise<Dataset> {
  if (format === 'folders' && images)
    throw new Error('Class folders hold their own images. Leave out --images.');
  if (format === 'folders' && background)
    throw new Error(
      'Each image of class folders has a class. Put the --background photos in a class folder.',
    );
  const dataset = await (format === 'folders'
    ? loadClassFolders(data, { renameClasses })
    : loadDataset(data, { images, renameClasses, background, format, crowds }));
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
