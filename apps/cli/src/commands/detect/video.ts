import {
  type DetectedFrame,
  type Detector,
  type DetectVideoOptions,
  detectVideo,
  probeVideo,
  writeVideo,
} from '@det/models';
import { describeVideoSource } from '@det/models/internal';
import { exitCodeOf } from '../../signals.ts';
import { note, reportFailure } from '../../terminal.ts';
import { withInterruption } from './interruption.ts';
import type { Outputs } from './outputs.ts';
import type { Job } from './plan.ts';
import { VideoReport } from './video-report.ts';

/**
 * Tracks the objects in a video, prints them, and draws them if it has a `drawing`. Where the video is damaged or
 * breaks off, that is reported, and the drawing has what could be read.
 *
 * @returns How many frames were read, and whether a signal ended a live source or abandoned a file.
 */
export function trackVideo(
  detector: Detector,
  job: Job,
  options: DetectVideoOptions,
  { json, style, cropper, addRows }: Outputs,
): Promise<{ frames: number; interruption?: 'ended' | 'abandoned' }> {
  const { file, stream, drawing } = job;
  const source = stream ?? file;
  const { kind, name } = describeVideoSource(source);
  const isFile = kind === 'file';
  // Ctrl-C is how a live source ends. For a file, it abandons the work.
  const isEndless = !isFile || options.live;
  const report = new VideoReport(name, json);
  const failures: unknown[] = [];
  const crop = cropper?.(job);

  async function* frames(signal: AbortSignal): AsyncGenerator<DetectedFrame> {
    try {
      for await (const frame of detectVideo(detector, source, { ...options, signal })) {
        await report.add(frame);
        await addRows?.({ ...frame, source: name });
        await crop?.(frame, frame.detections);
        yield frame;
      }
    } catch (error) {
      if (report.frames === 0 || (signal.aborted && !isEndless)) throw error;
      if (!signal.aborted) failures.push(error);
    }
  }

  // A live source has no end to finish at, so it ends with the reader of its results.
  return withInterruption(!isFile && options.live !== false, async (signal) => {
    // The length is only for the progress, and reading the video reports what is wrong with it.
    if (isFile)
      probeVideo(file).then(
        ({ duration }) => (report.duration = duration),
        () => {},
      );
    else note(`Reading ${name}. Ctrl-C ends it.`);
    let isDrawn = false;
    try {
      if (drawing)
        await writeVideo(drawing, frames(signal), {
          ...style,
          ...(isFile ? { audio: file } : { live: true }),
        });
      else for await (const _ of frames(signal));
      isDrawn = drawing !== undefined;
    } catch (error) {
      if (error !== signal.reason) failures.push(error);
    }
    await report.finish();
    if (isDrawn) note(`Drew ${drawing}`);
    for (const failure of failures) reportFailure(failure);
    if (signal.aborted && !isEndless) process.exitCode = exitCodeOf(signal.reason);
    const interruption = isEndless ? 'ended' : 'abandoned';
    return { frames: report.frames, ...(signal.aborted && { interruption }) };
  });
}
