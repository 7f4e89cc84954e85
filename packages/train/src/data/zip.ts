// A zip is unpacked once into the cache, since every reader, and sharp, work on files.
import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import {
  createWriteStream,
  mkdirSync,
  readdirSync,
  renameSync,
  rmSync,
  statfsSync,
  statSync,
  utimesSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { crc32 } from 'node:zlib';
import { DetError } from '@det/core';
import { cacheRoot, makeFolder, readFailure, withStagingFolder } from '@det/core/internal';
import { type Entry, getFileNameLowLevel, openPromise, validateFileName, type ZipFile } from 'yauzl';
import { mapFiles, stemOf } from './files.ts';

/** Photos do not shrink, and labels shrink about tenfold. Up to `anyBytes`, any growth is let through. */
const LIMIT = { growth: 100, anyBytes: 1e9 };
const DAYS_KEPT = 30;
const UTF8_FLAG = 0x800;

/** A zip's files, by their paths. */
type Contents = Map<string, Entry>;

const statusOf = (path: string) => statSync(path, { throwIfNoEntry: false });

const refusal = (path: string, cause: string, remedy: string): DetError =>
  new DetError('bad-dataset', `${path}: ${cause}. ${remedy}`);

const damaged = (path: string, { message }: Error): DetError =>
  refusal(path, `it is not a zip, or is cut short or damaged (${message})`, 'Download or export it again.');

/** macOS and Linux write names in UTF-8 without saying so. */
function nameOf({ generalPurposeBitFlag, fileNameRaw, extraFields }: Entry): string {
  const flags = generalPurposeBitFlag | (isUtf8(fileNameRaw) ? UTF8_FLAG : 0);
  // Some labelling tools start every name with a slash.
  return getFileNameLowLevel(flags, fileNameRaw, extraFields, false).replace(/^\/+/, '');
}

async function listContents(path: string, zip: ZipFile): Promise<Contents> {
  const contents: Contents = new Map();
  try {
    for await (const entry of zip.eachEntry()) contents.set(nameOf(entry), entry);
  } catch (cause) {
    throw damaged(path, cause as Error);
  }
  for (const [name, entry] of contents) {
    if (validateFileName(name) || name.includes('\0'))
      throw refusal(path, `${name} would be unpacked outside its folder`, 'Zip the folder again.');
    if (/(^|\/)$|^__MACOSX\//.test(name)) contents.delete(name);
    else if (!entry.canDecodeFileData()) {
      const cause = entry.isEncrypted() ? 'has a password' : 'is compressed otherwise than with Deflate';
      throw refusal(path, `${name} ${cause}`, 'Unzip it, and give the folder that it unpacks to.');
    }
  }
  return contents;
}

function checkSize(path: string, contents: Contents, cache: string): void {
  const bytes = [...contents.values()].reduce((sum, { uncompressedSize }) => sum + uncompressedSize, 0);
  const size = `it unpacks to ${Math.ceil(bytes / 1e6)} MB`;
  if (bytes > Math.max(LIMIT.anyBytes, LIMIT.growth * statSync(path).size))
    throw refusal(
      path,
      `${size}, over ${LIMIT.growth} times its size`,
      'If you trust it, unzip it yourself.',
    );
  const { bavail, bsize, blocks } = statfsSync(cache);
  // Some network drives state no size.
  if (blocks > 0 && bytes > bavail * bsize)
    throw refusal(
      path,
      `${size}, for which ${cache} has no room`,
      'Set DET_CACHE to a folder on another disk.',
    );
}

async function extract(
  path: string,
  zip: ZipFile,
  [name, entry]: [string, Entry],
  folder: string,
): Promise<void> {
  async function* checked(): AsyncGenerator<Buffer> {
    let checksum = 0;
    try {
      for await (const chunk of await zip.openReadStreamPromise(entry)) {
        checksum = crc32(chunk, checksum);
        yield chunk;
      }
      if (checksum !== entry.crc32) throw new Error(`${name} fails its checksum`);
    } catch (cause) {
      throw damaged(path, cause as Error);
    }
  }
  const file = join(folder, name);
  mkdirSync(dirname(file), { recursive: true });
  await pipeline(checked, createWriteStream(file));
}

function removeUnused(cache: string, inUse: string): void {
  const oldest = Date.now() - DAYS_KEPT * 24 * 3600 * 1000;
  for (const name of readdirSync(cache)) {
    const folder = join(cache, name);
    if (folder !== inUse && (statusOf(folder)?.mtimeMs ?? oldest) < oldest)
      rmSync(folder, { recursive: true, force: true });
  }
}

/** The folder is named by what the zip holds, so a zip that moves keeps it, and one that changes gets another. */
function folderFor(path: string, contents: Contents, cache: string): string {
  // A YOLO settings file may refer to the folder's name.
  const name = stemOf(path).replace(/^\.+/, '_');
  const hash = createHash('sha256').update(name);
  for (const [file, { crc32, uncompressedSize }] of contents)
    hash.update(`\0${file}\0${crc32} ${uncompressedSize}`);
  return join(cache, hash.digest('hex').slice(0, 16), name);
}

async function unpack(path: string, zip: ZipFile): Promise<string> {
  const contents = await listContents(path, zip);
  if (contents.size === 0) throw refusal(path, 'it holds no files', 'Download or export it again.');
  const cache = join(cacheRoot(), 'datasets');
  const folder = folderFor(path, contents, cache);
  // A label file that has gone from the cache would silently turn its photo into background.
  const absent: Contents = new Map(
    [...contents].filter(([name, entry]) => statusOf(join(folder, name))?.size !== entry.uncompressedSize),
  );
  if (absent.size > 0) {
    makeFolder(cache);
    removeUnused(cache, dirname(folder));
    checkSize(path, absent, cache);
    await withStagingFolder(folder, async (staging) => {
      await mapFiles(absent, (file) => extract(path, zip, file, staging));
      // File by file, so that processes which unpack one zip at once never take a file from each other.
      for (const name of absent.keys()) {
        mkdirSync(dirname(join(folder, name)), { recursive: true });
        renameSync(join(staging, name), join(folder, name));
      }
    });
  }
  try {
    utimesSync(dirname(folder), new Date(), new Date());
  } catch {
    // A cache that cannot be written is not cleared either.
  }
  return folder;
}

/** The folder with a zip's files, if `path` is a zip. Any other path is given back. */
export async function unzipped(path: string): Promise<string> {
  if (!/\.zip$/i.test(path) || !statusOf(path)?.isFile()) return path;
  const zip = await openPromise(path, { autoClose: false, decodeStrings: false }).catch((cause) => {
    throw 'syscall' in cause ? readFailure(path, cause) : damaged(path, cause);
  });
  try {
    return await unpack(path, zip);
  } finally {
    zip.close();
  }
}
