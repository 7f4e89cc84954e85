import type { Box, Pixels } from '@det/core';
import { z } from 'zod';
import { drawDefaults } from '../../defaults.ts';
import type { Count } from '../tracking/counter.ts';
import type { Point } from '../tracking/geometry.ts';
import { blurBox } from './blur.ts';
import type { DrawnDetection } from './overlay.ts';
import { paintDetections } from './paint.ts';
import { styleSchema } from './style.ts';

export const videoStyleSchema = styleSchema.extend({
  /** How far back the line behind a tracked object reaches. By default 1, or with `blur`, 0. */
  trailSeconds: z.number().min(0).max(60).optional(),
});

export type VideoStyle = z.output<typeof videoStyleSchema>;

/** A face that is missed in a few frames must not show in them, so its last box stays blurred for this long. */
const blurSeconds = 0.5;
/** Points are spaced in time, so that a long trail or a high frame rate costs no more. */
const mostTrailPoints = 60;

interface History {
  box: Box;
  seenAt: number;
  trail: (Point & { time: number })[];
}

const centreOf = ({ x1, y1, x2, y2 }: Box): Point => ({ x: (x1 + x2) / 2, y: (y1 + y2) / 2 });

/** Draws the frames of one video, with what it remembers of each track: its trail, and where its caption was. */
export class TrackPainter {
  readonly #style: VideoStyle;
  readonly #trailSeconds: number;
  readonly #tracks = new Map<number | undefined, History>();
  #slots = new Map<number | undefined, number>();
  #size = '';

  constructor(style: VideoStyle) {
    this.#style = style;
    this.#trailSeconds = style.trailSeconds ?? (style.blur ? 0 : drawDefaults.trailSeconds);
  }

  /** Paints in place. `time` is in seconds, and rises. */
  async paint(
    pixels: Pixels,
    time: number,
    detections: readonly DrawnDetection[] = [],
    counts?: readonly Count[],
  ): Promise<void> {
    const size = `${pixels.width} ${pixels.height}`;
    if (size !== this.#size) this.#tracks.clear();
    this.#size = size;
    for (const detection of detections) this.#remember(detection, time);
    for (const [trackId, { box, seenAt }] of this.#tracks) {
      const missed = time - seenAt;
      if (this.#style.blur && missed > 0 && missed <= blurSeconds) blurBox(pixels, box);
      if (missed > Math.max(blurSeconds, this.#trailSeconds)) this.#tracks.delete(trackId);
    }
    const trailOf = ({ trackId, box }: DrawnDetection): Point[] => {
      const trail = this.#tracks.get(trackId)?.trail ?? [];
      return trail.at(-1)?.time === time ? trail : [...trail, centreOf(box)];
    };
    const marks = await paintDetections(pixels, detections, this.#style, {
      counts,
      slots: this.#slots,
      trailOf,
    });
    this.#slots = new Map();
    for (const { detection, caption } of marks)
      if (caption && detection.trackId !== undefined) this.#slots.set(detection.trackId, caption.slot);
  }

  #remember({ trackId, box }: DrawnDetection, time: number): void {
    if (trackId === undefined) return;
    const earlier = this.#tracks.get(trackId)?.trail ?? [];
    const trail = earlier.filter((point) => time - point.time <= this.#trailSeconds);
    if (time - (trail.at(-1)?.time ?? -Infinity) >= this.#trailSeconds / mostTrailPoints)
      trail.push({ ...centreOf(box), time });
    this.#tracks.set(trackId, { box, seenAt: time, trail });
  }
}
