import type { Readable, Writable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { type Pixels, parseOptions } from '@det/core';
import { z } from 'zod';
import { isCutShort } from './cut-file.ts';
import { ffmpegDialect, Run, ticksPerSecond } from './ffmpeg.ts';
import { frameFormats, toRgb } from './frame-formats.ts';
import { latestOf } from './latest.ts';
import { PipeReader } from './pipe-reader.ts';
import { lossTest, videoFailure } from './read-failure.ts';
import { describeVideoSource, inputArguments, isRecorded, playlistOf, type VideoSource } from './source.ts';

/** Upright RGB with square pixels. The caller may keep or change `data`. */
export interface VideoFrame extends Pixels {
  /** From 0. It counts the frames that a live reading skips. */
  index: number;
  /** In seconds from the video's start. It never goes back. */
  time: number;
}

export const readOptionsSchema = z.object({
  /** Whether to skip to the newest frame, and not hold the source back. By default, for anything but a file. */
  live: z.boolean().optional(),
  /** Once it aborts, ffmpeg ends and the iteration throws its reason. */
  signal: z.instanceof(AbortSignal, { error: 'an AbortSignal' }).optional(),
  /** How many seconds a camera or a URL may send no frame. */
  timeout: z.number().positive().max(86_400).default(30),
});

export type ReadVideoOptions = z.input<typeof readOptionsSchema>;

/** Twice 8K. */
const maxFramePixels = 8192 * 8192;

/** A pixel's width over its height. Resizing a video to even sides leaves that slightly off 1, which is not meant. */
const pixelShape = 'if(lt(abs(sar-1),0.01),1,sar)';

/**
 * Raw frames have no header, and their size may change. So each frame's first row and first column go to pipes of
 * their own, as lines of text that give the time and the length in bytes. The log would tell as much, but there the
 * threads' messages run into each other.
 */
const filters = [
  `[0:V:0]scale=w='round(iw*max(${pixelShape},1))':h='round(ih/min(${pixelShape},1))',format=${frameFormats},split=3[top][left][pixels]`,
  '[top]crop=iw:1:0:0[row]',
  '[left]crop=1:ih:0:0[column]',
].join(';');

async function decoderArguments(source: VideoSource, live: boolean): Promise<string[]> {
  const input = await inputArguments(source);
  const { everyFrame } = await ffmpegDialect();
  const output = (label: string, format: string, pipe: number): string[] => [
    ...['-map', `[${label}]`, ...everyFrame, '-noautoscale', '-c:v', 'rawvideo', '-threads', '1'],
    ...['-flush_packets', '1', '-avioflags', 'direct', '-f', format, `pipe:${pipe}`],
  ];
  return [
    ...['-nostdin', '-max_pixels', `${maxFramePixels}`],
    // The log decides. The pictures before a first key frame may outnumber the others.
    ...['-max_error_rate', '1'],
    // Each thread of a decoder holds a frame back.
    ...(live ? ['-threads', '2'] : []),
    ...(live && isRecorded(source) ? ['-re'] : []),
    ...[...input, '-filter_complex', filters],
    ...[
      ...output('row', 'framecrc', 3),
      ...output('column', 'framecrc', 4),
      ...output('pixels', 'rawvideo', 1),
    ],
  ];
}

/** The next line of the framecrc format: stream, dts, pts, duration, bytes, checksum. */
async function nextEdge(pipe: PipeReader): Promise<{ time: number; bytes: number } | undefined> {
  let line = await pipe.line();
  while (line?.startsWith('#')) line = await pipe.line();
  if (line === undefined) return undefined;
  const [, , ticks, , bytes] = line.split(',').map(Number);
  return { time: ticks / ticksPerSecond, bytes };
}

/** The first frame's width, from the header of the framecrc format. */
async function firstWidth(pipe: PipeReader): Promise<number> {
  let line = await pipe.line();
  while (line !== undefined && !line.startsWith('#dimensions')) line = await pipe.line();
  return Number(/(\d+)x/.exec(line ?? '')?.[1]);
}

/** The frames in one of `frameFormats`. ffmpeg keeps to the format of the first. */
async function* framesOf(run: Run, source: VideoSource, timeout: number): AsyncGenerator<VideoFrame> {
  const { kind } = describeVideoSource(source);
  const [pixels, rows, columns] = [1, 3, 4].map((pipe) => new PipeReader(run.child.stdio[pipe] as Readable));
  let index = 0;
  let pixelBytes: number | undefined;
  async function next(): Promise<VideoFrame | undefined> {
    const statedWidth = index === 0 ? await firstWidth(rows) : Number.NaN;
    const [row, column] = [await nextEdge(rows), await nextEdge(columns)];
    if (!row || !column) return undefined;
    pixelBytes ??= row.bytes / statedWidth;
    const [width, height] = [row.bytes / pixelBytes, column.bytes / pixelBytes];
    if (width * height > maxFramePixels) {
      throw videoFailure(source, `${width}×${height} is over the max pixel count, ${maxFramePixels}`);
    }
    const data = await pixels.bytes(pixelBytes * width * height);
    return data && { index: index++, time: row.time, width, height, data };
  }
  const stall = () =>
    run.child.stdio[3]?.destroy(videoFailure(source, `no frame came for ${timeout} s`, index));
  for (;;) {
    const timer = kind === 'url' || kind === 'camera' ? setTimeout(stall, 1000 * timeout) : undefined;
    const frame = await next().finally(() => clearTimeout(timer));
    if (!frame) break;
    yield frame;
  }
  // An unread pipe would keep the run from ending.
  await Promise.all([pixels, rows, columns].map((pipe) => pipe.skipRest()));
  const failure = (await run.failure) ?? (index === 0 ? 'it has no frames' : undefined);
  if (failure) throw videoFailure(source, failure, index);
  if (kind === 'file' && (await isCutShort(source as string)))
    throw videoFailure(source, 'it ends too soon', index);
}

/**
 * Decodes a video with ffmpeg. A slow consumer holds ffmpeg back or, if the reading is live, misses frames. However
 * the loop ends, ffmpeg has ended too.
 *
 * @throws If the video is damaged or cut short, after yielding the frames that it has.
 */
export async function* readVideo(
  source: VideoSource,
  options: ReadVideoOptions = {},
): AsyncGenerator<VideoFrame> {
  const { kind } = describeVideoSource(source);
  const { live = kind !== 'file', signal, timeout } = parseOptions(readOptionsSchema, options, 'readVideo');
  const stream = typeof source === 'string' ? undefined : source;
  // An error with no listener would end the process, and a stream may fail before ffmpeg has started.
  const streamed = stream && finished(stream, { writable: false });
  streamed?.catch(() => {});
  const words = await decoderArguments(source, live);
  const playlist = kind === 'url' ? await playlistOf(source as string) : undefined;
  signal?.throwIfAborted();
  let framesRead = 0;
  const run = new Run('ffmpeg', words, { extraPipes: 2, isFailure: lossTest(live, () => framesRead) });
  const stop = () => run.stop();
  const stdin = run.child.stdin as Writable;
  signal?.addEventListener('abort', stop);
  streamed?.catch(stop);
  stream?.pipe(stdin);
  if (playlist) stdin.end(playlist);
  try {
    const frames = framesOf(run, source, timeout);
    for await (const frame of live ? latestOf(frames) : frames) {
      signal?.throwIfAborted();
      framesRead++;
      yield await toRgb(frame);
    }
  } catch (error) {
    signal?.throwIfAborted();
    if (stream?.destroyed) await streamed;
    throw error;
  } finally {
    signal?.removeEventListener('abort', stop);
    stream?.unpipe(stdin);
    await stop();
  }
}
