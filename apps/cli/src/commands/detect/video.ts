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
import type { Source } from './sources.ts';
import { VideoReport } from './video-report.ts';

/**
 * Tracks the objects in a video, prints them, and draws them if it has a `drawing`. Where the video is damaged or
 * breaks off, that is reported, and the drawing has what could be read.
 *
 * @returns Whether the command should go on to its next input.
 */
export function trackVideo(
  detector: Detector,
  { file, stream, drawing }: Source & { drawing?: string },
  options: DetectVideoOptions,
  json?: boolean,
): Promise<boolean> {
  const source = stream ?? file;
  const { kind, name } = describeVideoSource(source);
  const isFile = kind === 'file';
  // Ctrl-C is how a live source ends. For a file, it abandons the work.
  const isEndless = !isFile || options.live;
  const report = new VideoReport(name, json);
  const failures: unknown[] = [];

  async function* frames(signal: AbortSignal): AsyncGenerator<DetectedFrame> {
    try {
      for await (const frame of detectVideo(detector, source, { ...options, signal })) {
        await report.add(frame);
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
      if (drawing) await writeVideo(drawing, frames(signal), isFile ? { audio: file } : { live: true });
      else for await (const _ of frames(signal));
      isDrawn = drawing !== undefined;
    } catch (error) {
      if (error !== signal.reason) failures.push(error);
    }
    report.finish();
    if (isDrawn) note(`Drew ${drawing}`);
    for (const failure of failures) reportFailure(failure);
    if (signal.aborted && !isEndless) process.exitCode = exitCodeOf(signal.reason);
    return !signal.aborted;
  });
}
