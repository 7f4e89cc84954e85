import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { basename, relative } from 'node:path';
import type { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { listImages } from '@det/core';
import { isImageName, isOtherPictureName, isSealed, passedOverPicture } from '@det/core/internal';
import { describeVideoSource, isVideoName } from '@det/models/internal';
import { liesIn } from '../../real-path.ts';
import { warn } from '../../terminal.ts';
import { openPipe } from './pipe.ts';

export interface Source {
  file: string;
  /** The path under the folder that the user named, or the name of a file that they named. */
  name: string;
  /** A stream is a video that cannot be read again: a camera, a URL or a pipe. */
  kind: 'image' | 'video' | 'stream';
  /** An image that came through a pipe, which `file` cannot give again. */
  bytes?: Uint8Array;
  /** A video in a pipe that is already open. */
  stream?: Readable;
}

/** TypeScript shares two extensions with MPEG's transport streams, and has no zero bytes. */
async function isTypeScript(file: string): Promise<boolean> {
  if (!/\.m?ts$/.test(file)) return false;
  const start = await buffer(createReadStream(file, { end: 1023 })).catch(() => undefined);
  return start !== undefined && !start.includes(0);
}

async function sourcesUnder(folder: string, out: string | undefined, videos: boolean): Promise<Source[]> {
  // A subfolder that takes the drawings holds those of the last run.
  const skipped = out && liesIn(out, folder) && !liesIn(folder, out) ? out : undefined;
  const sources: Source[] = [];
  const isWanted = (name: string): boolean =>
    isImageName(name) || isOtherPictureName(name) || (videos && isVideoName(name));
  for (const file of await listImages(folder, isWanted)) {
    if (await isTypeScript(file)) continue;
    if (isOtherPictureName(file)) warn(`${file}: ${passedOverPicture}`);
    else if (!skipped || !liesIn(file, skipped))
      sources.push({ file, name: relative(folder, file), kind: isVideoName(file) ? 'video' : 'image' });
    else if (!(await isSealed(file)))
      warn(`${file}: it is passed over, as it lies in --out. Choose another --out to detect in it.`);
  }
  if (sources.length === 0) throw new Error(`There are no images${videos ? ' or videos' : ''} in ${folder}.`);
  return sources;
}

/** `file` is what results call it. */
async function sourceInPipe(input: string, file: string): Promise<Source> {
  const held = await openPipe(input);
  const named = { file, name: basename(file) };
  return held instanceof Uint8Array
    ? { ...named, kind: 'image', bytes: held }
    : { ...named, kind: 'stream', stream: held };
}

/** What one of the command's inputs stands for. `videos` says whether those in a folder count. */
export async function sourcesOf(input: string, out: string | undefined, videos: boolean): Promise<Source[]> {
  if (input === '-') return [await sourceInPipe(input, 'stdin')];
  const { kind, name } = describeVideoSource(input);
  if (kind === 'url' || kind === 'camera') {
    return [{ file: input, name: basename(name).replace(/[^\w.-]+/g, '-'), kind: 'stream' }];
  }
  // A missing file is reported in its turn, like any other bad one.
  const found = await stat(input).catch(() => undefined);
  if (found?.isDirectory()) return sourcesUnder(input, out, videos);
  if (kind === 'pipe' && !isVideoName(input)) return [await sourceInPipe(input, input)];
  if (!isVideoName(input)) return [{ file: input, name: basename(input), kind: 'image' }];
  return [{ file: input, name: basename(input), kind: kind === 'file' ? 'video' : 'stream' }];
}
