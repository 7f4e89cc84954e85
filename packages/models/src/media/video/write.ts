import { stat } from 'node:fs/promises';
import { dirname, extname } from 'node:path';
import type { Writable } from 'node:stream';
import { DetError, type ImageSize, loadImage, type Pixels, parseOptions } from '@det/core';
import { makeFolder, replaceAtomically, sealVideo, withCleanUpAtExit } from '@det/core/internal';
import { z } from 'zod';
import { resizePixels } from '../../inference/resize-pixels.ts';
import type { DrawnDetection } from '../draw/overlay.ts';
import { TrackPainter, type VideoStyle, videoStyleSchema } from '../draw/track-painter.ts';
import type { Count } from '../tracking/counter.ts';
import { encoderArguments, muxers } from './encoder-arguments.ts';
import { Run } from './ffmpeg.ts';
import { frameHeader, streamHeader } from './matroska.ts';

export interface DrawnFrame extends Pixels {
  /** In seconds from the video's start. */
  time: number;
  detections?: readonly DrawnDetection[];
  /** Lines and zones to draw, with their totals. */
  counts?: readonly Count[];
}

const optionsSchema = z.object({
  /** The video file whose sound goes with the frames. */
  audio: z.string().optional(),
  /** For frames that cannot be had again: `file` is written as they come, and plays whatever ends the writing. */
  live: z.boolean().optional(),
  ...videoStyleSchema.shape,
});

export type WriteVideoOptions = z.input<typeof optionsSchema>;
type Frames = Iterable<DrawnFrame> | AsyncIterable<DrawnFrame>;

/** In seconds. Frames at one time are spread by Matroska's tick, as a player would drop all but one. */
const leastInterval = 0.001;
const usualInterval = 1 / 30;

/** After these, some versions of ffmpeg exit with 0. */
const lostOutput = /No space left|quota exceeded|Error (writing|closing)/;
const fileSystemFault =
  /No space|quota|denied|Read-only|No such file|too large|Input\/output|I\/O|Error (writing|closing)/;

/**
 * The frames with their detections drawn, at the size of the first and at rising times. A frame's bytes are reused
 * for the third frame after it, as new ones would keep the garbage collector busy.
 */
async function* painted(frames: Frames, style: VideoStyle): AsyncGenerator<DrawnFrame> {
  const painter = new TrackPainter(style);
  let size: ImageSize | undefined;
  let time = -leastInterval;
  const canvases = [new Uint8Array(), new Uint8Array(), new Uint8Array()];
  for await (const frame of frames) {
    const { data, width, height } = (await loadImage(frame, { borrow: true })).pixels;
    const oldest = canvases.shift();
    const pixels = {
      width,
      height,
      data: oldest?.length === data.length ? oldest : new Uint8Array(data.length),
    };
    pixels.data.set(data);
    canvases.push(pixels.data);
    if (!Number.isFinite(frame.time))
      throw new DetError('bad-option', `writeVideo: expected seconds for time but received ${frame.time}`, {
        option: 'time',
      });
    size ??= { width: pixels.width, height: pixels.height };
    time = frame.time > time && frame.time >= 0 ? frame.time : time + leastInterval;
    await painter.paint(pixels, time, frame.detections, frame.counts);
    yield { ...(await resizePixels(pixels, size, 'contain')), time };
  }
}

/** Sends the frames, and says how many there were. One is painted while the one before it is on its way. */
async function send(frames: Frames, pipe: Writable): Promise<number> {
  let count = 0;
  let first: DrawnFrame | undefined;
  let sent: Promise<unknown> | undefined;
  function write({ time, data }: DrawnFrame): void {
    pipe.write(frameHeader(time, data.length));
    sent = new Promise((resolve) => pipe.write(data, resolve));
  }
  // The header gives a frame rate, so the first frame waits for the second.
  function begin(frame: DrawnFrame, interval: number): void {
    pipe.write(streamHeader(frame, Math.min(Math.max(interval, 1 / 240), 1)));
    write(frame);
  }
  try {
    for await (const frame of frames) {
      first ??= frame;
      if (++count === 1) continue;
      if (count === 2) begin(first, frame.time - first.time);
      await sent;
      if (pipe.destroyed) break;
      write(frame);
    }
  } finally {
    if (first && count === 1) begin(first, usualInterval);
    pipe.end();
  }
  return count;
}

async function hasBytes(file: string): Promise<boolean> {
  const found = await stat(file).catch(() => undefined);
  return found !== undefined && found.size > 0;
}

async function isSameFile(a: string, b: string): Promise<boolean> {
  const [one, other] = await Promise.all(
    [a, b].map((path) => stat(path, { bigint: true }).catch(() => undefined)),
  );
  return one !== undefined && one.dev === other?.dev && one.ino === other.ino;
}

/**
 * Encodes frames as H.264, each at its own time and with its `detections` drawn. Unless it is `live`, the write is
 * atomic: if `frames` throws, `file` stays as it was. A frame of another size than the first is fitted inside that.
 *
 * @param file Ends in .mp4, .m4v, .mov or .mkv. Its folder is created.
 */
export async function writeVideo(
  file: string,
  frames: Frames,
  options: WriteVideoOptions = {},
): Promise<void> {
  const { audio, live, ...style } = parseOptions(optionsSchema, options, 'writeVideo');
  const refusal = (reason: string) => new DetError('cannot-write', `Cannot write ${file}: ${reason}.`);
  const muxer = muxers[extname(file).toLowerCase()];
  if (!muxer) throw refusal(`expected a name ending in one of ${Object.keys(muxers).join(', ')}`);
  if (audio !== undefined && (await isSameFile(file, audio)))
    throw refusal('it is the input. Choose another name');
  async function encode(path: string): Promise<void> {
    // Outside this process's group, it outlives a Ctrl-C, and can finish the file.
    const run = new Run('ffmpeg', await encoderArguments(path, muxer, { audio, live }), {
      detached: true,
      isFailure: (line) => lostOutput.test(line),
    });
    async function feed(): Promise<void> {
      const count = await send(painted(frames, style), run.child.stdin as Writable).catch(async (error) => {
        // The frames that are on their way belong in a recording.
        if (live) await run.failure;
        throw error;
      });
      if (count === 0) throw refusal('there are no frames');
      const failure = await run.failure;
      if (!failure) return;
      const kept = live && (await hasBytes(file)) ? `. What was recorded until then is in ${file}` : '';
      const remedy = fileSystemFault.test(failure)
        ? 'Check the path, its permissions and the free space'
        : 'ffmpeg could not encode the pictures or the sound. Convert the source with `ffmpeg -i INPUT video.mp4`';
      throw refusal(`${failure}. ${remedy}${kept}`);
    }
    // Left alone, it could create a partial file again that has just been removed.
    await (live ? feed() : withCleanUpAtExit(() => run.child.kill('SIGKILL'), feed)).finally(() =>
      run.stop(),
    );
  }
  // A recording cannot be made again, so it gets no seal that would let a command replace it.
  if (!live)
    return replaceAtomically(file, (partial) => encode(partial).then(() => sealVideo(partial, file)));
  if (await hasBytes(file))
    throw refusal('it exists, and a live recording replaces no file. Choose another name');
  try {
    makeFolder(dirname(file));
  } catch (cause) {
    throw refusal(`${(cause as Error).message}. Check the path and its permissions`);
  }
  await encode(file);
}
