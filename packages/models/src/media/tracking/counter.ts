import { type Box, DetError, type ImageSize, parseOptions } from '@det/core/portable';
import { z } from 'zod';
import { countDefaults } from '../../defaults.ts';
import {
  lineSchema,
  lineWatchers,
  type Position,
  type Watcher,
  zoneSchema,
  zoneWatchers,
} from './borders.ts';
import type { Point } from './geometry.ts';
import {
  type Absence,
  boxSchema,
  type FrameFacts,
  frameSchema,
  patienceSchema,
  Stream,
  stepsPerSecond,
} from './stream.ts';

const optionsSchema = z.object({
  /** Segments, in pixels of the first frame. Crossing to the right of one who walks from `from` to `to` is 'in'. */
  lines: z.array(lineSchema).max(1000).default([]),
  /** Polygons of 3 to 200 corners, in pixels of the first frame. */
  zones: z.array(zoneSchema).max(1000).default([]),
  /** The point that stands for a box: its centre, or the middle of its bottom edge, where it meets the ground. */
  anchor: z.enum(['centre', 'bottom']).default(countDefaults.anchor),
  /** How far the anchor must be past a border, as a share of the box's size. */
  margin: z.number().min(0).max(2).default(countDefaults.margin),
  ...patienceSchema.shape,
});

const countableSchema = z.object({ trackId: z.number(), label: z.string(), box: boxSchema });
const inputSchema = z.object({ detections: z.array(countableSchema), frame: frameSchema });

export type CounterOptions = z.input<typeof optionsSchema>;
export type Countable = z.input<typeof countableSchema>;

export interface CountEvent {
  kind: 'line' | 'zone';
  /** The line's or the zone's. */
  name: string;
  direction: 'in' | 'out';
  trackId: number;
  /** The one that the object has had most often. It leaves a zone under the label that it entered with. */
  label: string;
  /** In seconds. */
  time: number;
  /** On leaving a zone: for how long the object was seen in it. */
  seconds?: number;
  /** Present if the object left a zone by being lost in it. */
  lost?: true;
}

/** Events so far. For a zone, `in - out` objects are inside. */
export interface Tally {
  in: number;
  out: number;
}

export interface Count extends Tally {
  kind: 'line' | 'zone';
  name: string;
  /** A line's two ends or a zone's corners, in pixels of the latest frame. */
  points: Point[];
  /** By label. */
  classes: Record<string, Tally>;
}

interface Border extends Omit<Count, 'classes'> {
  classes: Map<string, Tally>;
  watch(): Watcher;
}

interface Followed extends Absence {
  trackId: number;
  /** In how many frames it has had each label. */
  labels: Map<string, number>;
  seenAt: number;
  /** One for each border. */
  watchers: Watcher[];
  /** The zones that it is in, with the events of its entries. */
  stays: Map<Border, CountEvent>;
}

function bordersOf({ lines, zones }: z.output<typeof optionsSchema>): Border[] {
  const shapes = [
    ...lines.map(({ name, from, to }, at) => ({
      kind: 'line' as const,
      name: name ?? `line ${at + 1}`,
      points: [from, to],
      watch: lineWatchers(from, to),
    })),
    ...zones.map(({ name, points }, at) => ({
      kind: 'zone' as const,
      name: name ?? `zone ${at + 1}`,
      points,
      watch: zoneWatchers(points),
    })),
  ];
  const names = new Set<string>();
  return shapes.map((shape) => {
    if (names.has(shape.name))
      throw new DetError('bad-option', `Two lines or zones are named '${shape.name}'. Rename one.`, {
        option: `${shape.kind}s`,
      });
    names.add(shape.name);
    return { ...shape, in: 0, out: 0, classes: new Map() };
  });
}

/** A border that was drawn on a larger picture would count nothing, and not say why. */
function checkInFrame({ kind, name, points }: Border, { width, height }: ImageSize): void {
  const beyond = [
    ({ x }: Point) => x <= 0,
    ({ y }: Point) => y <= 0,
    ({ x }: Point) => x >= width,
    ({ y }: Point) => y >= height,
  ];
  if (!beyond.some((isBeyond) => points.every(isBeyond))) return;
  throw new DetError(
    'bad-option',
    `The ${kind} '${name}' lies outside the frame of ${width}×${height}. Give its points in the frame's pixels.`,
    { option: `${kind}s` },
  );
}

/** Counts the tracked objects of one stream that cross lines, and that enter and leave zones. */
export class Counter {
  readonly #options: z.output<typeof optionsSchema>;
  readonly #borders: Border[];
  readonly #stream: Stream;
  readonly #objects = new Map<number, Followed>();
  #time: number | undefined;

  /** Give it the tracker's `lostSeconds` and `lostFrames`, so that both forget an object together. */
  constructor(options: CounterOptions) {
    this.#options = parseOptions(optionsSchema, options, 'Counter');
    this.#borders = bordersOf(this.#options);
    this.#stream = new Stream(this.#options);
  }

  /** The totals so far, lines first. */
  get counts(): Count[] {
    const { scale } = this.#stream;
    return this.#borders.map(({ watch, points, classes, ...border }) => ({
      ...border,
      classes: Object.fromEntries([...classes].map(([label, tally]) => [label, { ...tally }])),
      points: points.map(({ x, y }) => ({ x: x / scale.x, y: y / scale.y })),
    }));
  }

  /** Takes the next frame's tracked detections, and returns what has happened in it. Call it for empty frames too. */
  update(detections: readonly Countable[], frame: FrameFacts = {}): CountEvent[] {
    const facts = parseOptions(inputSchema, { detections, frame }, 'Counter.update').frame;
    const { width, height } = facts;
    if (!this.#stream.firstSize && width && height)
      for (const border of this.#borders) checkInFrame(border, { width, height });
    this.#stream.advance(facts, this.#objects.values());
    const time = facts.time ?? (this.#time === undefined ? 0 : this.#time + 1 / stepsPerSecond);
    this.#time = time;

    const events: CountEvent[] = [];
    for (const detection of detections) {
      const object = this.#follow(detection, time);
      const position = this.#positionOf(detection.box);
      for (const [at, border] of this.#borders.entries()) {
        const direction = object.watchers[at](position);
        if (direction) events.push(this.#count(border, direction, object, time));
      }
    }
    for (const object of this.#objects.values()) {
      if (!this.#stream.isLost(object)) continue;
      for (const zone of object.stays.keys())
        events.push({ ...this.#count(zone, 'out', object, time), lost: true });
      this.#objects.delete(object.trackId);
    }
    return events;
  }

  #follow({ trackId, label }: Countable, time: number): Followed {
    const sighting = { seenAt: time, missedFrames: 0, missedSteps: 0 };
    const object: Followed = this.#objects.get(trackId) ?? {
      trackId,
      labels: new Map(),
      watchers: this.#borders.map(({ watch }) => watch()),
      stays: new Map(),
      ...sighting,
    };
    object.labels.set(label, (object.labels.get(label) ?? 0) + 1);
    this.#objects.set(trackId, object);
    return Object.assign(object, sighting);
  }

  #positionOf(box: Box): Position {
    const { anchor, margin } = this.#options;
    const { x1, y1, x2, y2 } = this.#stream.toFirstSize(box);
    return {
      point: { x: (x1 + x2) / 2, y: anchor === 'bottom' ? y2 : (y1 + y2) / 2 },
      margin: { x: margin * (x2 - x1), y: margin * (y2 - y1) },
    };
  }

  #count(border: Border, direction: 'in' | 'out', object: Followed, time: number): CountEvent {
    const { kind, name, classes } = border;
    const { trackId, labels, stays, seenAt } = object;
    const entry = stays.get(border);
    const label = entry?.label ?? [...labels].reduce((most, next) => (next[1] > most[1] ? next : most))[0];
    const tally = classes.get(label) ?? { in: 0, out: 0 };
    classes.set(label, tally);
    tally[direction]++;
    border[direction]++;
    const event = { kind, name, direction, trackId, label, time };
    if (entry) {
      stays.delete(border);
      return { ...event, seconds: Math.max(seenAt - entry.time, 0) };
    }
    if (kind === 'zone') stays.set(border, { ...event });
    return event;
  }
}
