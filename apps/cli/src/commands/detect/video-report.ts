import type { Count, DetectedFrame } from '@det/models';
import { Progress } from '../../progress.ts';
import { note, print, warn } from '../../terminal.ts';
import { formatCount, formatDuration } from '../../wording.ts';
import { describeCount, describeEvent } from './counting.ts';

/** How often a video of unknown length says how far it is. */
const pauseMs = 30_000;

/** Prints one video's results on stdout, and its progress on stderr. */
export class VideoReport {
  /** In seconds, once it is known. */
  duration: number | undefined;
  /** How many were detected in. */
  frames = 0;
  readonly #progress = new Progress();
  #skipped = 0;
  #truncated = 0;
  #lastId = 0;
  #counts: Count[] = [];
  #startedAt = 0;
  #notedAt = performance.now();

  constructor(
    readonly source: string,
    readonly json?: boolean,
  ) {}

  async add(frame: DetectedFrame): Promise<void> {
    if (this.frames++ === 0) this.#startedAt = performance.now();
    this.#skipped = frame.index + 1 - this.frames;
    if (frame.truncated) this.#truncated++;
    this.#counts = frame.counts ?? [];
    const lines = this.#linesOf(frame);
    if (lines.length > 0 && process.stdout.isTTY) this.#progress.clear();
    for (const line of lines) await print(line);
    this.#lastId = frame.detections.reduce((last, { trackId }) => Math.max(last, trackId), this.#lastId);
    // A line a frame on the terminal is progress enough.
    if (!(this.json && process.stdout.isTTY)) this.#showProgress(frame);
  }

  async finish(): Promise<void> {
    this.#progress.clear();
    if (this.frames === 0) return;
    if (!this.json) for (const line of this.#counts.flatMap(describeCount)) await print(line);
    if (this.#truncated > 0) {
      const frames = formatCount(this.#truncated, 'frame');
      warn(`${this.source} has more objects than were kept in ${frames}. Raise --max-detections.`);
    }
    note(`${this.#status()}, ${formatCount(this.#lastId, 'track')}`);
    if (this.#skipped > 0) {
      note(`Skipped ${formatCount(this.#skipped, 'frame')} to keep up. --no-live detects in every one.`);
    }
  }

  /** As text, only the objects that are new in a frame, and its events. */
  #linesOf({ index, time, width, height, detections, truncated, events, ...frame }: DetectedFrame): string[] {
    const { source } = this;
    const counts = frame.counts?.map(({ points, ...count }) => count);
    if (this.json)
      return [
        JSON.stringify({ source, frame: index, time, width, height, detections, truncated, events, counts }),
      ];
    const lines = [
      ...detections
        .filter(({ trackId }) => trackId > this.#lastId)
        .map(({ trackId, score, label }) => `#${trackId}  ${score.toFixed(2)}  ${label}`),
      ...(events ?? []).map((event) => `#${event.trackId}  ${event.label} ${describeEvent(event)}`),
    ].map((line) => `  ${time.toFixed(2).padStart(7)} s  ${line}`);
    return this.frames === 1 ? [`${source}:`, ...lines] : lines;
  }

  #status(): string {
    const rate = (1000 * (this.frames - 1)) / (performance.now() - this.#startedAt);
    const pace = this.frames > 1 ? `, ${rate.toFixed(1)} a second` : '';
    return `${this.source}: ${formatCount(this.frames, 'frame')}${pace}`;
  }

  #showProgress({ time }: DetectedFrame): void {
    if (this.duration) this.#progress.show(Math.max(0, Math.min(time / this.duration, 1)), this.#status());
    else if (performance.now() - this.#notedAt > pauseMs) {
      this.#notedAt = performance.now();
      note(`${this.#status()}, at ${formatDuration(time)}`);
    }
  }
}
