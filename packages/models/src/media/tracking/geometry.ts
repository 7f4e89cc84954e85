// Points against segments and polygons, in pixels, with y downwards.
import { z } from 'zod';

/** Far outside any frame, and small enough that no product loses a pixel. */
const coordinate = z.number().min(-1e6).max(1e6);
export const pointSchema = z.strictObject({ x: coordinate, y: coordinate });
export type Point = z.output<typeof pointSchema>;

export const minus = (a: Point, b: Point): Point => ({ x: a.x - b.x, y: a.y - b.y });
export const lengthOf = ({ x, y }: Point): number => Math.sqrt(x * x + y * y);
const cross = (a: Point, b: Point): number => a.x * b.y - a.y * b.x;

/** The unit vector to the right hand of one who walks from `from` to `to` in the picture. */
export function normalOf(from: Point, to: Point): Point {
  const along = minus(to, from);
  return { x: -along.y / lengthOf(along), y: along.x / lengthOf(along) };
}

/** How far `point` is to the right of the endless line through `from` and `to`. On the left it is negative. */
export const offsetFrom = (from: Point, to: Point, point: Point): number =>
  cross(minus(to, from), minus(point, from)) / lengthOf(minus(to, from));

/** Whether a move that changes sides goes between `from` and `to`, and not round an end. */
export const passesBetween = (from: Point, to: Point, start: Point, end: Point): boolean =>
  offsetFrom(start, end, from) * offsetFrom(start, end, to) <= 0;

export const edgesOf = (polygon: readonly Point[]): [Point, Point][] =>
  polygon.map((corner, at) => [corner, polygon[(at + 1) % polygon.length]]);

/** From the nearest point of the segment to `point`. */
export function awayFrom(from: Point, to: Point, point: Point): Point {
  const along = minus(to, from);
  const { x, y } = minus(point, from);
  const share = Math.max(0, Math.min((x * along.x + y * along.y) / (along.x ** 2 + along.y ** 2 || 1), 1));
  return { x: x - share * along.x, y: y - share * along.y };
}

export function encloses(edges: readonly [Point, Point][], { x, y }: Point): boolean {
  let isInside = false;
  for (const [a, b] of edges)
    if (a.y > y !== b.y > y && x < a.x + ((y - a.y) * (b.x - a.x)) / (b.y - a.y)) isInside = !isInside;
  return isInside;
}

/** The area over the perimeter: half the width of a strip, and a quarter of the side of a square. */
export function thicknessOf(polygon: readonly Point[]): number {
  const edges = edgesOf(polygon);
  const area = Math.abs(edges.reduce((sum, [a, b]) => sum + cross(a, b), 0)) / 2;
  return area / edges.reduce((sum, [a, b]) => sum + lengthOf(minus(b, a)), 0);
}

/** Whether two edges cross, as in a rectangle whose corners are listed row by row. */
export function crossesItself(polygon: readonly Point[]): boolean {
  const parts = ([a, b]: Point[], [c, d]: Point[]) => offsetFrom(a, b, c) * offsetFrom(a, b, d) < 0;
  return edgesOf(polygon).some((edge, at, edges) =>
    edges.slice(0, at).some((other) => parts(edge, other) && parts(other, edge)),
  );
}
