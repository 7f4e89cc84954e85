import { DetError, parseOptions } from '@det/core/portable';
import { z } from 'zod';
import { trackDefaults } from '../../defaults.ts';
import { associate, type ClassBox } from './associate.ts';
import { BoxFilter } from './kalman-filter.ts';
import { type Absence, boxSchema, type FrameFacts, frameSchema, patienceSchema, Stream } from './stream.ts';

const optionsSchema = z.object({
  /** Every detection that scores above this gets an id. Give it the detector's `threshold`. */
  threshold: z.number().min(0).max(1).default(0.5),
  /** Thresholds by `classId`, each in the place of `threshold`. */
  thresholdsByClassId: z.array(z.number().min(0).max(1)).default([]),
  /** Between this and `threshold`, a detection can only continue a track. By default 0.1, or half the lowest threshold if less. */
  lowThreshold: z.number().min(0).max(1).optional(),
  /** Whether a track goes on when its class changes. For detections from NMS across classes. */
  agnostic: z.boolean().default(false),
  ...patienceSchema.shape,
});

const inputSchema = z.object({
  detections: z.array(z.object({ classId: z.number(), score: z.number(), box: boxSchema })),
  frame: frameSchema,
});

export type TrackerOptions = z.input<typeof optionsSchema>;

export interface Trackable extends ClassBox {
  score: number;
}

/** `trackId` counts from 1 in each tracker, and is never used again for another object. */
export type Tracked<Found> = Found & { trackId: number };

interface Track extends ClassBox, Absence {
  id: number;
  filter: BoxFilter;
  /** Whether it has been seen in two frames, or in the stream's first. */
  confirmed: boolean;
}

interface Sighting extends ClassBox {
  found: Trackable;
  track?: Track;
}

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
  readonly #isAgnostic: boolean;
  readonly #stream: Stream;
  #tracks: Track[] = [];
  #lastId = 0;
  #frames = 0;

  constructor(options: TrackerOptions = {}) {
    const { threshold, thresholdsByClassId, lowThreshold, agnostic, lostSeconds, lostFrames } = parseOptions(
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
    this.#isAgnostic = agnostic;
    this.#stream = new Stream({ lostSeconds, lostFrames });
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
    this.#predict(parseOptions(inputSchema, { detections, frame }, 'Tracker.update').frame);
    const sightings = detections.map(
      (found): Sighting => ({
        classId: this.#isAgnostic ? 0 : found.classId,
        box: this.#stream.toFirstSize(found.box),
        found,
      }),
    );
    const high = sightings.filter(({ found }) => this.isStrong(found));
    const low = sightings.filter(({ found }) => found.score > this.lowThreshold && !this.isStrong(found));
    const confirmed = this.#tracks.filter((track) => track.confirmed);
    const unconfirmed = this.#tracks.filter((track) => !track.confirmed);

    match(confirmed, high, minIou.high);
    // A weak box says too little to bring a lost object back.
    const justMissed = confirmed.filter(({ missedFrames }) => missedFrames === 1);
    match(justMissed, low, minIou.low);
    const unclaimed = high.filter(({ track }) => !track);
    match(unconfirmed, unclaimed, minIou.unconfirmed);

    this.#tracks = this.#tracks.filter((track) => track.confirmed && !this.#stream.isLost(track));
    for (const sighting of unclaimed) sighting.track ??= this.#start(sighting);
    this.#frames++;
    return sightings.flatMap(({ track }, at) => (track ? { ...detections[at], trackId: track.id } : []));
  }

  /** Moves every track to the new frame, where it counts as missed until it is matched. */
  #predict(frame: FrameFacts): void {
    this.#stream.advance(frame, this.#tracks);
    for (const track of this.#tracks) {
      if (track.missedFrames > 1) track.filter.holdSize();
      track.filter.predict(this.#stream.steps);
      track.box = track.filter.box;
    }
  }

  #start({ classId, box }: Sighting): Track {
    const [filter, confirmed] = [new BoxFilter(box), this.#frames === 0];
    const track = { id: ++this.#lastId, classId, box, filter, confirmed, missedFrames: 0, missedSteps: 0 };
    this.#tracks.push(track);
    return track;
  }
}
