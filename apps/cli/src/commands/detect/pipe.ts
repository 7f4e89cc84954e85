import { open } from 'node:fs';
import { Socket } from 'node:net';
import type { Readable } from 'node:stream';
import { promisify } from 'node:util';
import { hasRasterSignature, readFailure } from '@det/core/internal';
import { hasSign, isPictureStream, signBytes } from './picture-stream.ts';

/** What starts as an image does may never end. */
const maxImageBytes = 256e6;
/** Enough to tell the formats apart. */
const signatureBytes = 12;
/** Each look reads all that has come. A stream shows itself in a few, after its first picture's previews. */
const mostLooks = 64;

/** The whole of an image, or nothing if the pipe holds a video, all of which then stays in it. */
function readImage(pipe: Readable): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  let length = 0;
  let looks = 0;
  let latest = Buffer.alloc(0);
  function isVideoWith(chunk: Buffer): boolean {
    const wasKnown = length >= signatureBytes;
    chunks.push(chunk);
    length += chunk.length;
    latest = Buffer.concat([latest.subarray(-signBytes), chunk]);
    if (!wasKnown && length >= signatureBytes && !hasRasterSignature(latest)) return true;
    return hasSign(latest) && looks++ < mostLooks && isPictureStream(Buffer.concat(chunks));
  }
  return new Promise((resolve, reject) => {
    function take(chunk: Buffer): void {
      if (isVideoWith(chunk)) {
        pipe
          .pause()
          .off('data', take)
          .off('end', finish)
          .unshift(Buffer.concat(chunks.splice(0)));
        resolve(undefined);
      } else if (length > maxImageBytes) {
        const limit = `it starts as an image, but is over the limit of ${maxImageBytes / 1e6} MB for one in a pipe.`;
        pipe.destroy(new Error(`${limit} Save the image to a file.`));
      }
    }
    function finish(): void {
      if (length > 0) resolve(Buffer.concat(chunks.splice(0)));
      else reject(new Error('it is empty. Check the program that writes to it.'));
    }
    pipe.on('data', take).on('end', finish).on('error', reject);
  });
}

/** A file's stream would wait in a thread, and keep the process from exiting while the writer is silent. */
const openNamed = async (path: string): Promise<Readable> =>
  Object.assign(new Socket({ fd: await promisify(open)(path, 'r'), writable: false }), { path });

/** What a named pipe or, for `-`, stdin holds: the whole of an image, or else a video's stream, still unread. */
export async function openPipe(path: string): Promise<Uint8Array | Readable> {
  try {
    const pipe = path === '-' ? process.stdin : await openNamed(path);
    return (await readImage(pipe)) ?? (pipe instanceof Socket ? pipe.unref() : pipe);
  } catch (cause) {
    throw readFailure(path === '-' ? 'stdin' : `the pipe ${path}`, cause);
  }
}
