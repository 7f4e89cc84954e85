// What the formats' keypoints have in common.

import { type Box, maskBox } from '@det/core';
import { groupBy } from '@det/core/internal';
import { leastPointScore } from '@det/models/internal';
import type { LabelledKeypoint, Problem } from '../dataset.ts';
import type { StatedImage, StatedObject } from './labels.ts';
import type { Shape } from './shapes.ts';

/** The margin of a box that is made from points: a share of their longer side, and at least some pixels. */
const MARGIN = { share: 0.1, least: 8 };

/** The labelled points among x, y, x, y… or, with a `size` of 3, x, y, visibility… */
export function readPoints(
  values: ArrayLike<number>,
  names: readonly string[],
  size: number,
): LabelledKeypoint[] | undefined {
  const points: LabelledKeypoint[] = [];
  names.forEach((name, point) => {
    const x = values[size * point];
    const y = values[size * point + 1];
    // Without a visibility, a point that is not labelled is written as 0, 0 or as −1, −1.
    const stated = size === 3 ? values[size * point + 2] : 2 * Number(x > 0 || y > 0);
    // A model's labels have its score in the place of the visibility.
    if (stated >= leastPointScore && Number.isFinite(x + y))
      points.push({ name, x, y, visibility: stated === 1 ? 1 : 2 });
  });
  return points.length > 0 ? points : undefined;
}

/** "3 keypoints", or "10 values" where those make no whole points. */
export function countPoints(values: number, size: number): string {
  const count = values / size;
  if (!Number.isInteger(count)) return `${values} keypoint ${values === 1 ? 'value' : 'values'}`;
  return `${count} ${count === 1 ? 'keypoint' : 'keypoints'}`;
}

export const boundsOf = (points: readonly { x: number; y: number }[]): Box =>
  maskBox([points.flatMap(({ x, y }) => [x, y])]);

/** The box of an object that has only points, in pixels. */
export function boxAround(points: readonly LabelledKeypoint[]): Pick<StatedObject, 'box' | 'isBoxMade'> {
  const { x1, y1, x2, y2 } = boundsOf(points);
  const margin = Math.max(MARGIN.share * Math.max(x2 - x1, y2 - y1), MARGIN.least);
  return { box: { x1: x1 - margin, y1: y1 - margin, x2: x2 + margin, y2: y2 + margin }, isBoxMade: true };
}

export function reportMadeBoxes(file: string, images: readonly StatedImage[], problems: Problem[]): void {
  let count = 0;
  for (const { objects } of images) for (const { isBoxMade } of objects) if (isBoxMade) count++;
  if (count === 0) return;
  const counted = count === 1 ? '1 object has' : `${count} objects have`;
  problems.push({
    file,
    message: `${counted} keypoints but no box, so their bounds with a margin are taken`,
  });
}

/** A point that was drawn by itself. */
export interface LonePoint extends Pick<Shape, 'position' | 'group'> {
  point: LabelledKeypoint;
}

/** Whether a point lies in an object's box, when that is extended by a share of its sides. */
const holds = ({ box: { x1, y1, x2, y2 } }: Shape, { x, y }: LabelledKeypoint, margin: number): boolean =>
  Math.max(x1 - x, x - x2) <= margin * (x2 - x1) && Math.max(y1 - y, y - y2) <= margin * (y2 - y1);

/**
 * Gives each point to the object of its group or, without a group, to the only box that it lies in or just beside.
 * `word` is the format's for a position.
 */
export function attachPoints(
  objects: readonly Shape[],
  points: readonly LonePoint[],
  { file, word, problems }: { file: string; word: string; problems: Problem[] },
): void {
  if (points.length === 0) return;
  const groups = groupBy(objects, ({ group }) => String(group));
  const ownerOf = ({ point, group }: LonePoint): Shape | undefined => {
    const near = group === undefined ? objects : (groups.get(String(group)) ?? []);
    if (group !== undefined && near.length === 1) return near[0];
    const [inside, beside] = [0, MARGIN.share].map((margin) =>
      near.filter((one) => holds(one, point, margin)),
    );
    return [inside, beside].find(({ length }) => length === 1)?.[0];
  };
  for (const [owner, own] of groupBy(points, ownerOf)) {
    for (const [name, namesakes] of groupBy(own, ({ point }) => point.name)) {
      if (owner && namesakes.length === 1) {
        owner.keypoints ??= [];
        owner.keypoints.push(namesakes[0].point);
        continue;
      }
      const cause = owner ? 'is in its box more than once' : "is in no single box's group";
      for (const { position } of namesakes)
        problems.push({
          file,
          message: `${word} ${position}: the point "${name}" ${cause}, so it is dropped`,
        });
    }
  }
}
