import { createHash } from 'node:crypto';
import {
  existsSync,
  lstatSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join, relative } from 'node:path';
import { digestOfFile, inheritAccess, isImageName, withStagingFolder } from '@det/core/internal';
import type { ForceFlag } from './flags/force.ts';
import { checkWritable, refuseToReplace } from './output-files.ts';
import { realPath } from './real-path.ts';
import { note } from './terminal.ts';
import { formatCount } from './wording.ts';

/** Label formats have no room for a seal, so a data set has this one hidden file, which lists what det wrote. */
const recordName = '.det-output';

/** What a data set is made from. Only an output of the same origin counts as the command's earlier one. */
interface Origin {
  inputs: readonly string[];
  format: string;
  /** The flags that change the output. With other ones, only `--force` replaces it. */
  settings: object;
}

/** Fingerprints, by path under the folder. */
type Files = Map<string, string>;

const entryAt = (path: string) => lstatSync(path, { throwIfNoEntry: false });

const hashOf = (value: unknown): string =>
  createHash('sha256').update(JSON.stringify(value)).digest('base64');

/** Whether a path is in a folder to which the writers copy photos. All else can be made again. */
const isPhoto = (path: string): boolean => /^(images|JPEGImages)\//.test(path);

const named = ([first, ...others]: readonly string[]): string =>
  others.length > 0 ? `${first} and ${formatCount(others.length, 'other file')}` : first;

/** The paths of all but folders, without hidden ones. Links are not followed. */
function filesUnder(root: string, folder = ''): string[] {
  return readdirSync(join(root, folder), { withFileTypes: true }).flatMap((entry) => {
    if (entry.name.startsWith('.')) return [];
    const path = folder ? `${folder}/${entry.name}` : entry.name;
    return entry.isDirectory() ? filesUnder(root, path) : path;
  });
}

/** Changes when the file does. Copied images go by size and time, as reading them all would double the work. */
async function fingerprint(path: string): Promise<string> {
  const found = lstatSync(path);
  if (!found.isFile() || isImageName(path)) return `${found.size} ${Math.round(found.mtimeMs)}`;
  return (await digestOfFile(path)).toString('base64');
}

function readRecord(folder: string, origin: string): { files: Files; settings?: string } {
  try {
    const record = JSON.parse(readFileSync(join(folder, recordName), 'utf8'));
    if (record.origin === origin) return { files: new Map(record.files), settings: record.settings };
  } catch {}
  return { files: new Map() };
}

/** The files of the earlier output that are as det left them. Without `force`, it throws if there are others among them. */
async function ownFiles(folder: string, origin: string, { force }: ForceFlag): Promise<string[]> {
  const recorded = readRecord(folder, origin).files;
  const held = existsSync(folder) ? filesUnder(folder) : [];
  if (!force && recorded.size === 0 && held.length > 0) {
    throw new Error(
      `${folder} already holds ${held[0]}, which this command did not write. Choose a new or empty folder, ` +
        'or add --force to write among its files and replace those of the same names.',
    );
  }
  const topOf = (path: string): string => path.split('/')[0];
  const tops = new Set([...recorded.keys()].map(topOf));
  const own: string[] = [];
  const theirs: string[] = [];
  for (const path of held.filter((each) => tops.has(topOf(each)))) {
    const file = join(folder, path);
    if (recorded.has(path) && recorded.get(path) === (await fingerprint(file))) own.push(path);
    else theirs.push(file);
  }
  if (!force) refuseToReplace(theirs);
  return own;
}

/** Throws if `staging` lacks the content of a photo among `own`, under whatever name. Its original may be gone. */
async function refuseToLosePhotos(folder: string, own: readonly string[], staging: string): Promise<void> {
  const photos = own.filter(isPhoto).map((path) => join(folder, path));
  if (photos.length === 0) return;
  const contentOf = async (file: string) => (await digestOfFile(file)).toString('base64');
  const kept = new Set<string>();
  for (const path of filesUnder(staging).filter(isPhoto)) kept.add(await contentOf(join(staging, path)));
  const lost: string[] = [];
  for (const file of photos) if (entryAt(file) && !kept.has(await contentOf(file))) lost.push(file);
  if (lost.length === 0) return;
  throw new Error(
    `${folder} already holds photos that the new output lacks, which may be the only copies: ${named(lost)}. ` +
      'Choose another folder, or add --force to remove or replace them.',
  );
}

/** Moves a file or a folder to `target`, among what is there. */
function merge(source: string, target: string): void {
  const old = statSync(target, { throwIfNoEntry: false });
  if (old?.isDirectory() && statSync(source).isDirectory()) {
    for (const name of readdirSync(source)) merge(join(source, name), join(target, name));
    return;
  }
  if (old?.isFile() && statSync(source).isFile()) inheritAccess(source, old);
  renameSync(source, target);
}

/**
 * The rule of `checkOutputs`, for a data set in `folder`. Call it before the work. The function that it returns has
 * `fill` write the set into an empty folder, and then puts that in the place of the command's earlier output.
 */
export async function openOutputFolder(folder: string, made: Origin, flags: ForceFlag) {
  // Relative paths survive a move of the whole project.
  const sources = made.inputs.map((input) => relative(realPath(folder), realPath(input)));
  const origin = hashOf([made.format, sources.sort()]);
  const given = Object.entries(made.settings).filter(([, value]) => value !== undefined);
  const settings = hashOf(given.sort());
  checkWritable(folder);
  const earlier = await ownFiles(folder, origin, flags);
  if (!flags.force && earlier.length > 0 && readRecord(folder, origin).settings !== settings) {
    throw new Error(
      `${folder} already holds this command's output with other flags. ` +
        'Choose another folder, or add --force to replace it, with any photos in it.',
    );
  }

  async function install(staging: string): Promise<void> {
    const files: Files = new Map();
    for (const path of filesUnder(staging)) files.set(path, await fingerprint(join(staging, path)));
    writeFileSync(join(staging, recordName), JSON.stringify({ origin, settings, files: [...files] }));
    if (!flags.force) await refuseToLosePhotos(folder, earlier, staging);
    // The user may have corrected a label during the work.
    const own = new Set(await ownFiles(folder, origin, flags));
    const others = [...files.keys()].flatMap((path) => (own.has(path) ? [] : join(folder, path)));
    if (!flags.force) refuseToReplace(others.filter(entryAt));
    // With no pause from here on, Ctrl-C comes before all of it or after.
    merge(staging, folder);
    const stale = [...own].flatMap((path) => (files.has(path) ? [] : join(folder, path)));
    for (const file of stale) rmSync(file);
    if (stale.length > 0) note(`Removed ${named(stale)}, which only the earlier output had`);
  }

  return <Result>(fill: (empty: string) => Promise<Result>): Promise<Result> =>
    withStagingFolder(folder, async (staging) => {
      const result = await fill(staging);
      await install(staging);
      return result;
    });
}
