import { type Box, DetError, type ImageSize, parseOptions } from '@det/core';
import { z } from 'zod';
import { trackDefaults } from '../../defaults.ts';
import { associate, type ClassBox } from './associate.ts';
import { BoxFilter } from './kalman-filter.ts';

const optionsSchema = z.object({
  /** Every detection that scores above this gets an id. Give it the detector's `threshold`. */
  threshold: z.number().min(0).max(1).default(0.5),
  /** Thresholds by `classId`, each in the place of `threshold`. */
  thresholdsByClassId: z.array(z.number().min(0).max(1)).default([]),
  /** Between this and `threshold`, a detection can only continue a track. By default 0.1, or half the lowest threshold if less. */
  lowThreshold: z.number().min(0).max(1).optional(),
  /** An object keeps its id while it has been missed for no more than `lostSeconds`, or no more than `lostFrames`. */
  lostSeconds: z.number().min(0).default(trackDefaults.lostSeconds),
  lostFrames: z.int().min(0).default(trackDefaults.lostFrames),
});

const inputSchema = z.object({
  detections: z.array(
    z.object({
      classId: z.number(),
      score: z.number(),
      box: z.object({ x1: z.number(), y1: z.number(), x2: z.number(), y2: z.number() }),
    }),
  ),
  frame: z.object({
    time: z.number().optional(),
    width: z.number().positive().optional(),
    height: z.number().positive().optional(),
  }),
});

export type TrackerOptions = z.input<typeof optionsSchema>;

export interface Trackable extends ClassBox {
  score: number;
}

/** `trackId` counts from 1 in each tracker, and is never used again for another object. */
export type Tracked<Found> = Found & { trackId: number };

/** What is known of a frame. `time` is in seconds. With a size, tracks outlast a change of resolution. */
export interface FrameFacts extends Partial<ImageSize> {
  time?: number;
}

interface Track extends ClassBox {
  id: number;
  filter: BoxFilter;
  /** Whether it has been seen in two frames, or in the stream's first. */
  confirmed: boolean;
  missedFrames: number;
  missedSteps: number;
}

interface Sighting extends Trackable {
  track?: Track;
}

/** The frame rate for which the filter's noise was chosen. */
const stepsPerSecond = 30;
/** The IoU that a match must exceed, in each of the three rounds. */
const minIou = { high: 0.2, low: 0.5, unconfirmed: 0.3 };

function match(tracks: readonly Track[], sightings: readonly Sighting[], least: number): void {
  for (const [track, sighting] of associate(tracks, sightings, least)) {
    track.filter.correct(sighting.box);
    Object.assign(track, { confirmed: true, missedFrames: 0, missedSteps: 0 });
    sighting.track = track;
  }
}

/** ByteTrack (Zhang et al., 2022): gives the objects of one stream ids that last from frame to frame. */
export class Tracker {
  readonly threshold: number;
  /** The threshold to detect at. */
  readonly lowThreshold: number;
  readonly #thresholds: number[];
  readonly #lostSteps: number;
  readonly #lostFrames: number;
  #tracks: Track[] = [];
  #lastId = 0;
  #frames = 0;
  #time: number | undefined;
  #firstSize: ImageSize | undefined;

  constructor(options: TrackerOptions = {}) {
    const { threshold, thresholdsByClassId, lowThreshold, lostSeconds, lostFrames } = parseOptions(
      optionsSchema,
      options,
      'Tracker',
    );
    this.threshold = threshold;
    this.#thresholds = thresholdsByClassId;
    const lowest = thresholdsByClassId.reduce((a, b) => Math.min(a, b), threshold);
    this.lowThreshold = lowThreshold ?? Math.min(trackDefaults.lowThreshold, lowest / 2);
    if (this.lowThreshold > lowest) {
      throw new DetError(
        'bad-option',
        `The low threshold, ${lowThreshold}, must not be above the threshold, ${lowest}.`,
        { option: 'lowThreshold' },
      );
    }
    this.#lostSteps = lostSeconds * stepsPerSecond;
    this.#lostFrames = lostFrames;
  }

  /** How many objects it remembers, in sight or not. */
  get size(): number {
    return this.#tracks.length;
  }

  /** Whether a detection scores enough to start a track. */
  isStrong({ classId, score }: Trackable): boolean {
    return score > (this.#thresholds[classId] ?? this.threshold);
  }

  /**
   * Takes the next frame's detections. It returns, in their order and with their own boxes, those above `threshold`
   * and the weaker ones that continue a track. Without a later `time` than the last, a frame takes 1/30 s.
   */
  update<Found extends Trackable>(detections: readonly Found[], frame: FrameFacts = {}): Tracked<Found>[] {
    const { time, width, height } = parseOptions(inputSchema, { detections, frame }, 'Tracker.update').frame;
    this.#predict(time);
    const toFirstSize = this.#scaling(width && height ? { width, height } : undefined);
    const sightings = detections.map(
      ({ classId, score, box }): Sighting => ({ classId, score, box: toFirstSize(box) }),
    );
    const high = sightings.filter((sighting) => this.isStrong(sighting));
    const low = sightings.filter(
      (sighting) => sighting.score > this.lowThreshold && !this.isStrong(sighting),
    );
    const confirmed = this.#tracks.filter((track) => track.confirmed);
    const unconfirmed = this.#tracks.filter((track) => !track.confirmed);

    match(confirmed, high, minIou.high);
    // A weak box says too little to bring a lost object back.
    const justMissed = confirmed.filter(({ missedFrames }) => missedFrames === 1);
    match(justMissed, low, minIou.low);
    const unclaimed = high.filter(({ track }) => !track);
    match(unconfirmed, unclaimed, minIou.unconfirmed);

    this.#tracks = this.#tracks.filter(
      ({ confirmed, missedFrames, missedSteps }) =>
        confirmed && (missedFrames <= this.#lostFrames || missedSteps <= this.#lostSteps),
    );
    for (const sighting of unclaimed) sighting.track ??= this.#start(sighting);
    this.#frames++;
    return sightings.flatMap(({ track }, at) => (track ? { ...detections[at], trackId: track.id } : []));
  }

  /** Moves every track to the new frame, where it counts as missed until it is matched. */
  #predict(time: number | undefined): void {
    const elapsed = time === undefined || this.#time === undefined ? 0 : time - this.#time;
    const steps = elapsed > 0 ? elapsed * stepsPerSecond : 1;
    this.#time = time;
    for (const track of this.#tracks) {
      if (track.missedFrames > 0) track.filter.holdSize();
      track.filter.predict(steps);
      track.box = track.filter.box;
      track.missedFrames++;
      track.missedSteps += steps;
    }
  }

  #scaling(size: ImageSize | undefined): (box: Box) => Box {
    if (!size) return (box) => box;
    this.#firstSize ??= size;
    const [across, down] = [this.#firstSize.width / size.width, this.#firstSize.height / size.height];
    return ({ x1, y1, x2, y2 }) => ({ x1: x1 * across, y1: y1 * down, x2: x2 * across, y2: y2 * down });
  }

  #start({ classId, box }: Sighting): Track {
    const [filter, confirmed] = [new BoxFilter(box), this.#frames === 0];
    const track = { id: ++this.#lastId, classId, box, filter, confirmed, missedFrames: 0, missedSteps: 0 };
    this.#tracks.push(track);
    return track;
  }
}
