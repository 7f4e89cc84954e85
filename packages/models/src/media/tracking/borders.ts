// When one object has crossed a line, or has entered or left a zone. A change counts only once the object is clear of
// the border by its margin (hysteresis), so one that lingers there, with a box that jitters, is counted once or never.
import { z } from 'zod';
import {
  awayFrom,
  crossesItself,
  edgesOf,
  encloses,
  lengthOf,
  minus,
  normalOf,
  offsetFrom,
  type Point,
  passesBetween,
  pointSchema,
  thicknessOf,
} from './geometry.ts';

const name = z.string().min(1).max(200).optional();

/** The lower bounds also catch fractions of the frame, which some libraries take. */
export const lineSchema = z
  .strictObject({ name, from: pointSchema, to: pointSchema })
  .refine(({ from, to }) => lengthOf(minus(to, from)) >= 2, 'ends in pixels, at least 2 apart');

export const zoneSchema = z.strictObject({
  name,
  points: z
    .array(pointSchema)
    .min(3)
    .max(200)
    .refine(
      (points) => points.length > 200 || !crossesItself(points),
      'corners in order, whose edges do not cross',
    )
    .refine((points) => thicknessOf(points) >= 0.5, 'corners in pixels, around an area'),
});

/** Where an object is. `margin` is how far it must be past a border, across and down. */
export interface Position {
  point: Point;
  margin: Point;
}

/** Takes one object's positions in turn, and gives the side that it has just changed to, if any. */
export type Watcher = (position: Position) => 'in' | 'out' | undefined;

/** A small box jitters by as many pixels as a large one. */
const leastMargin = 2;

const marginAlong = ({ margin }: Position, { x, y }: Point): number =>
  Math.max(Math.abs(x) * margin.x + Math.abs(y) * margin.y, leastMargin);

/** Gives each object a watcher. 'in' is the right-hand side of one who walks from `from` to `to`. */
export function lineWatchers(from: Point, to: Point): () => Watcher {
  const normal = normalOf(from, to);
  const sideOf = (point: Point) => (offsetFrom(from, to, point) > 0 ? 'in' : 'out');
  return () => {
    let last: Point | undefined;
    let clearSide: 'in' | 'out' | undefined;
    let wentBetween = false;
    return (position) => {
      const { point } = position;
      const side = sideOf(point);
      if (last && sideOf(last) !== side) wentBetween = passesBetween(from, to, last, point);
      last = point;
      if (Math.abs(offsetFrom(from, to, point)) <= marginAlong(position, normal)) return undefined;
      const hasCrossed = clearSide !== undefined && clearSide !== side && wentBetween;
      clearSide = side;
      return hasCrossed ? side : undefined;
    };
  };
}

/** Gives each object a watcher. An object that starts inside has entered. */
export function zoneWatchers(polygon: readonly Point[]): () => Watcher {
  const edges = edgesOf(polygon);
  // A zone may be narrower than an object's margin, and must still be possible to enter.
  const mostDepth = thicknessOf(polygon) / 2;
  function isClear(position: Position, isInside: boolean): boolean {
    const { x, y } = edges
      .map(([from, to]) => awayFrom(from, to, position.point))
      .reduce((nearest, away) => (lengthOf(away) < lengthOf(nearest) ? away : nearest));
    const distance = lengthOf({ x, y });
    const margin = marginAlong(position, { x: x / distance, y: y / distance });
    return distance > (isInside ? Math.min(margin, mostDepth) : margin);
  }
  return () => {
    let sightings = 0;
    let wasInside = false;
    return (position) => {
      // A false detection in one frame has an id too.
      if (++sightings === 1) return undefined;
      const isInside = encloses(edges, position.point);
      if (isInside === wasInside || (sightings > 2 && !isClear(position, isInside))) return undefined;
      wasInside = isInside;
      return isInside ? 'in' : 'out';
    };
  };
}
