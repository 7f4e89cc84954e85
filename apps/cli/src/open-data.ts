import { isAbsolute, relative } from 'node:path';
import { type Dataset, loadClassFolders, loadDataset, type Problem } from '@det/train';
import { warn } from './terminal.ts';
import { formatCount } from './wording.ts';

/** The flags that every command with a data set has. */
export interface DataFlags {
  data: string;
  images?: string;
  format?: Dataset['format'];
}

const problemsShown = 5;

function shortPath(file: string): string {
  const path = relative('.', file) || '.';
  return isAbsolute(file) && path.length < file.length ? path : file;
}

export const describeProblem = ({ file, message }: Problem): string => `${shortPath(file)}: ${message}`;

/** Loads the data set, and warns of its first few problems. */
export async function openData({ data, images, format }: DataFlags): Promise<Dataset> {
  if (format === 'folders' && images)
    throw new Error('Class folders hold their own images. Leave out --images.');
  const dataset = await (format === 'folders'
    ? loadClassFolders(data)
    : loadDataset(data, { images, format }));
  const { problems } = dataset;
  for (const problem of problems.slice(0, problemsShown)) warn(describeProblem(problem));
  if (problems.length > problemsShown) {
    const remedy = format === 'folders' ? '' : ' `det data check` lists them all.';
    warn(`The data set has ${formatCount(problems.length - problemsShown, 'more problem')}.${remedy}`);
  }
  return dataset;
}
