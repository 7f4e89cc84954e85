// What a tracker and a counter must agree on: how long a frame took, its scale, and when an object is lost.
import type { Box, ImageSize } from '@det/core';
import { z } from 'zod';
import { trackDefaults } from '../../defaults.ts';

export const patienceSchema = z.object({
  /** An object is forgotten once it has been missed for more than this time, and for more than `lostFrames`. */
  lostSeconds: z.number().min(0).default(trackDefaults.lostSeconds),
  /** An object keeps its id while it has been missed in no more than this many frames. */
  lostFrames: z.int().min(0).default(trackDefaults.lostFrames),
});

export const boxSchema = z.object({ x1: z.number(), y1: z.number(), x2: z.number(), y2: z.number() });

export const frameSchema = z.object({
  time: z.number().optional(),
  width: z.number().positive().optional(),
  height: z.number().positive().optional(),
});

/** What is known of a frame. `time` is in seconds. With a size, tracks outlast a change of resolution. */
export interface FrameFacts extends Partial<ImageSize> {
  time?: number;
}

/** For how long an object has not been seen. */
export interface Absence {
  missedFrames: number;
  missedSteps: number;
}

/** The frame rate for which the Kalman filter's noise was chosen. */
export const stepsPerSecond = 30;

/** Follows a video from frame to frame. */
export class Stream {
  /** From the frame before to this one. */
  steps = 0;
  firstSize: ImageSize | undefined;
  /** The factors from this frame's pixels to the first frame's. */
  scale = { x: 1, y: 1 };
  readonly #patience: z.output<typeof patienceSchema>;
  #time: number | undefined;

  constructor(patience: z.output<typeof patienceSchema>) {
    this.#patience = patience;
  }

  /** Moves on to a frame, in which each of `objects` counts as missed. Without a later `time`, it took one step. */
  advance({ time, width, height }: FrameFacts, objects: Iterable<Absence>): void {
    const elapsed = time === undefined || this.#time === undefined ? 0 : time - this.#time;
    this.steps = elapsed > 0 ? elapsed * stepsPerSecond : 1;
    this.#time = time;
    this.scale = { x: 1, y: 1 };
    if (width && height) {
      this.firstSize ??= { width, height };
      this.scale = { x: this.firstSize.width / width, y: this.firstSize.height / height };
    }
    for (const object of objects) {
      object.missedFrames++;
      object.missedSteps += this.steps;
    }
  }

  toFirstSize({ x1, y1, x2, y2 }: Box): Box {
    const { x, y } = this.scale;
    return { x1: x1 * x, y1: y1 * y, x2: x2 * x, y2: y2 * y };
  }

  isLost({ missedFrames, missedSteps }: Absence): boolean {
    const { lostFrames, lostSeconds } = this.#patience;
    return missedFrames > lostFrames && missedSteps > lostSeconds * stepsPerSecond;
  }
}
