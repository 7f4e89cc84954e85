import { lstatSync } from 'node:fs';
import { dirname } from 'node:path';
import { foldersToMake, isSealed, replaceableFile, writeFailure } from '@det/core/internal';
import type { ForceFlag } from './flags/force.ts';
import { liesIn } from './real-path.ts';
import { formatCount } from './wording.ts';

/** Throws unless files can be made in `folder`, which need not exist yet. `output` is the path to blame. */
export function checkWritable(folder: string, output = folder): void {
  try {
    foldersToMake(folder);
  } catch (cause) {
    throw writeFailure(output, cause);
  }
}

/** Throws if there are any `paths`, which are the user's files that an output would replace. */
export function refuseToReplace([first, ...others]: readonly string[]): void {
  if (first === undefined) return;
  const [more, them] =
    others.length > 0
      ? [` The same goes for ${formatCount(others.length, 'other file')}.`, 'them']
      : ['', 'it'];
  throw new Error(
    `${first} already exists, and was not written by det or has been edited.${more} ` +
      `Choose another place for the output, or add --force to replace ${them}.`,
  );
}

/**
 * The rule for every output, to apply before the work. A file may be replaced if it bears det's seal or `force` is
 * set, and never if the command `reads` it. Undefined paths are flags that were not given.
 */
export async function checkOutputs(
  paths: readonly (string | undefined)[],
  { force }: ForceFlag,
  reads: readonly (string | undefined)[] = [],
): Promise<void> {
  const theirs: string[] = [];
  for (const path of paths) {
    if (path === undefined) continue;
    const source = reads.find((read) => read && liesIn(read, path));
    await replaceableFile(path);
    if (source) throw new Error(`The output would replace ${source}, which det reads. Choose another name.`);
    checkWritable(dirname(path), path);
    if (!force && lstatSync(path, { throwIfNoEntry: false }) && !(await isSealed(path))) theirs.push(path);
  }
  refuseToReplace(theirs);
}
