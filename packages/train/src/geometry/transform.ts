import type { Box } from '@det/core';

/** An affine map of continuous pixels: x' = ax + by + c and y' = dx + ey + f. */
export type Transform = readonly [a: number, b: number, c: number, d: number, e: number, f: number];

export const translation = (x: number, y: number): Transform => [1, 0, x, 0, 1, y];
export const scaling = (across: number, down: number): Transform => [across, 0, 0, 0, down, 0];

/** Clockwise on the screen, in radians. */
export function rotation(angle: number): Transform {
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  return [cos, -sin, 0, sin, cos, 0];
}

/** The transform that applies these in order. */
export const chain = (...steps: readonly Transform[]): Transform =>
  steps.reduce(([a, b, c, d, e, f], [g, h, i, j, k, l]) => [
    g * a + h * d,
    g * b + h * e,
    g * c + h * f + i,
    j * a + k * d,
    j * b + k * e,
    j * c + k * f + l,
  ]);

/** Slants columns by `across`, then rows by `down`, in radians. In turn, they keep every area. */
export const shearing = (across: number, down: number): Transform =>
  chain([1, Math.tan(across), 0, 0, 1, 0], [1, 0, 0, Math.tan(down), 1, 0]);

export function invert([a, b, c, d, e, f]: Transform): Transform {
  const scale = 1 / (a * e - b * d);
  return [e * scale, -b * scale, (b * f - e * c) * scale, -d * scale, a * scale, (d * c - a * f) * scale];
}

/** Whether boxes stay boxes. */
export const isUpright = ([, b, , d]: Transform): boolean => b === 0 && d === 0;

/** Whether left and right change places. Two flips make a turn. */
export const isMirror = ([a, b, , d, e]: Transform): boolean => a * e < b * d;

/** `points` are x, y, x, y… */
export function movePoints(points: ArrayLike<number>, [a, b, c, d, e, f]: Transform): number[] {
  const moved: number[] = [];
  for (let at = 0; at + 1 < points.length; at += 2) {
    moved.push(a * points[at] + b * points[at + 1] + c, d * points[at] + e * points[at + 1] + f);
  }
  return moved;
}

/** The box around a moved box. */
export function moveBox({ x1, y1, x2, y2 }: Box, [a, b, c, d, e, f]: Transform): Box {
  return {
    x1: Math.min(a * x1, a * x2) + Math.min(b * y1, b * y2) + c,
    y1: Math.min(d * x1, d * x2) + Math.min(e * y1, e * y2) + f,
    x2: Math.max(a * x1, a * x2) + Math.max(b * y1, b * y2) + c,
    y2: Math.max(d * x1, d * x2) + Math.max(e * y1, e * y2) + f,
  };
}
