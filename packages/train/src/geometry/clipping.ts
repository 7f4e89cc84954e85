import { areaOf, type Box } from '@det/core';

/** A closed outline: x, y, x, y… */
type Ring = readonly number[];

/** What shows of a shape inside a rectangle: the box around it, and its share of the shape's area. */
export interface VisiblePart {
  box: Box;
  share: number;
}

export function clipBox(whole: Box, cell: Box): VisiblePart | undefined {
  const box = {
    x1: Math.max(whole.x1, cell.x1),
    y1: Math.max(whole.y1, cell.y1),
    x2: Math.min(whole.x2, cell.x2),
    y2: Math.min(whole.y2, cell.y2),
  };
  return areaOf(box) > 0 ? { box, share: areaOf(box) / areaOf(whole) } : undefined;
}

/** Calls `visit` with the offsets of each edge's start and end. */
function forEachEdge(ring: Ring, visit: (from: number, to: number) => void): void {
  for (let to = 0, from = ring.length - 2; to < ring.length; from = to, to += 2) visit(from, to);
}

function enclosedArea(rings: readonly Ring[]): number {
  return rings.reduce((sum, ring) => {
    let twice = 0;
    forEachEdge(ring, (from, to) => {
      twice += ring[from] * ring[to + 1] - ring[to] * ring[from + 1];
    });
    return sum + Math.abs(twice) / 2;
  }, 0);
}

function encloses(ring: Ring, x: number, y: number): boolean {
  let inside = false;
  forEachEdge(ring, (from, to) => {
    const along = (y - ring[from + 1]) / (ring[to + 1] - ring[from + 1]);
    const crosses = ring[from + 1] > y !== ring[to + 1] > y;
    if (crosses && x < ring[from] + along * (ring[to] - ring[from])) inside = !inside;
  });
  return inside;
}

/** One step of Sutherland and Hodgman's clipping: keeps the `side` of `limit` along an axis. */
function cut(ring: Ring, axis: 0 | 1, limit: number, side: 1 | -1): Ring {
  const kept: number[] = [];
  forEachEdge(ring, (from, to) => {
    const [before, after] = [side * (ring[from + axis] - limit), side * (ring[to + axis] - limit)];
    if (before >= 0 !== after >= 0) {
      const [start, end] = [ring[from + 1 - axis], ring[to + 1 - axis]];
      const crossing = start + ((end - start) * before) / (before - after);
      kept.push(axis ? crossing : limit, axis ? limit : crossing);
    }
    if (after >= 0) kept.push(ring[to], ring[to + 1]);
  });
  return kept;
}

/** What lies inside `cell`. A concave outline's pieces stay joined along the cell's edges. */
export const clipRing = (ring: Ring, { x1, y1, x2, y2 }: Box): Ring =>
  cut(cut(cut(cut(ring, 0, x1, 1), 0, x2, -1), 1, y1, 1), 1, y2, -1);

/** The parts may be concave. */
export function clipOutline(parts: readonly Ring[], cell: Box): VisiblePart | undefined {
  const box = { x1: Infinity, y1: Infinity, x2: -Infinity, y2: -Infinity };
  const clipped = parts.map((part) => {
    const ring = clipRing(part, cell);
    for (let at = 0; at < ring.length; at += 2) {
      const [x, y] = [ring[at], ring[at + 1]];
      // The joins between a concave shape's pieces may pass through corners that the shape misses.
      const isCorner = (x === cell.x1 || x === cell.x2) && (y === cell.y1 || y === cell.y2);
      const inwards = (value: number, low: number): number => value + (value === low ? 1e-6 : -1e-6);
      if (isCorner && !encloses(part, inwards(x, cell.x1), inwards(y, cell.y1))) continue;
      [box.x1, box.y1] = [Math.min(box.x1, x), Math.min(box.y1, y)];
      [box.x2, box.y2] = [Math.max(box.x2, x), Math.max(box.y2, y)];
    }
    return ring;
  });
  if (!(areaOf(box) > 0)) return undefined;
  const whole = enclosedArea(parts);
  return { box, share: whole > 0 ? Math.min(1, enclosedArea(clipped) / whole) : 1 };
}
