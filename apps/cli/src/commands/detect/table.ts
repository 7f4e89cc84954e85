import { existsSync, lstatSync, readFileSync } from 'node:fs';
import { type FileHandle, open } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import {
  digestOfFile,
  makeFolder,
  replaceAtomically,
  writeFailure,
  writeFileAtomically,
} from '@det/core/internal';
import { type CsvResult, toCsv } from '@det/models';
import type { ForceFlag } from '../../flags/force.ts';
import type { ModelFlags } from '../../open-model.ts';
import { checkOutputs, refuseToReplace } from '../../output-files.ts';
import { note } from '../../terminal.ts';
import type { Source } from './sources.ts';

export interface TableFlags extends ForceFlag, ModelFlags {
  csv?: string;
}

export type AddRows = (result: CsvResult) => Promise<void>;
type Task = (addRows?: AddRows) => Promise<void>;

/** A CSV file has no room for a seal, so its digest lies in a hidden file beside it. */
const recordOf = (file: string): string => join(dirname(file), `.${basename(file)}.det-output`);

async function isOwn(file: string): Promise<boolean> {
  const record = recordOf(file);
  return (
    lstatSync(file).isFile() && existsSync(record) && readFileSync(record).equals(await digestOfFile(file))
  );
}

/** The file is opened at the first result, so that a source that cannot be read leaves none. */
async function fill(
  path: string,
  mode: string,
  name: string,
  task: Task,
  keypoints?: string[],
): Promise<void> {
  let file: FileHandle | undefined;
  async function addRows(result: CsvResult): Promise<void> {
    const text = toCsv([result], { header: !file, keypoints });
    try {
      if (!file) makeFolder(dirname(path));
      file ??= await open(path, mode);
      await file.appendFile(text);
    } catch (cause) {
      throw writeFailure(name, cause);
    }
  }
  await task(addRows).finally(() => file?.close());
}

/**
 * Refuses what would lose a file, before the work. The function that it returns runs a task that adds the rows of
 * `--csv`, with columns for these `keypoints`. If the task throws, an earlier table stays.
 */
export async function openTable(sources: readonly Source[], flags: TableFlags) {
  const { csv, force, model, weights, names } = flags;
  if (csv === undefined) return (task: Task) => task();
  if (csv === '' || csv === '-') throw new Error("--csv takes a file's path. For stdout, there is --json.");
  const exists = Boolean(lstatSync(csv, { throwIfNoEntry: false }));
  const reads = exists ? [model, weights, names, ...sources.map(({ file }) => file)] : [];
  await checkOutputs([csv], { force: true }, reads);
  // A stream cannot be read again, so its rows are written as they come, and never count as replaceable.
  const isLive = sources.some(({ kind }) => kind === 'stream');
  if (exists && !force && isLive)
    throw new Error(`${csv} already exists. Choose a new name for a live source's table, or add --force.`);
  if (exists && !force && !(await isOwn(csv))) refuseToReplace([csv]);
  return async (task: Task, keypoints?: string[]): Promise<void> => {
    if (isLive) {
      await fill(csv, exists ? 'w' : 'wx', csv, task, keypoints);
    } else {
      await replaceAtomically(csv, (partial) => fill(partial, 'r+', csv, task, keypoints));
      await writeFileAtomically(recordOf(csv), [await digestOfFile(csv)]);
    }
    note(`Wrote ${csv}`);
  };
}
