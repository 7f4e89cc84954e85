// Object keypoint similarity (OKS), which stands in for IoU: https://cocodataset.org/#keypoints-eval
import { DetError } from '@det/core';
import type { Keypoint } from '@det/models';
import { oksSigmas } from '@det/models/internal';
import type { LabelledObject } from '../data/dataset.ts';
import { boxGeometry, type Geometry } from '../geometry/overlaps.ts';
import type { FieldScoring, ScoredValue } from './field.ts';

function sigmasOf(names: string[], { oksSigmas: given }: FieldScoring): number[] {
  if (!given) return oksSigmas({ names });
  if (given.length === 1) return names.map(() => given[0]);
  if (given.length === names.length) return [...given];
  throw new DetError(
    'bad-option',
    `Got ${given.length} OKS sigmas for ${names.length} keypoints. Give one, or one for each of ${names.join(', ')}.`,
    { option: 'oksSigmas' },
  );
}

/** How far a position lies outside a side that is extended by its own length at both ends. */
const beyond = (position: number, from: number, to: number): number =>
  Math.max(0, 2 * from - to - position, position - (2 * to - from));

/** Every detection has the same points in the same order. Its size is that of its box. */
export function oksGeometry(
  objects: readonly LabelledObject[],
  detections: readonly ScoredValue<Keypoint[]>[],
  options: FieldScoring,
): Geometry {
  const names = detections.at(0)?.value.map(({ name }) => name) ?? [];
  const places = new Map(names.map((name, point) => [name, point]));
  if (
    detections.some(
      ({ value }) => value.length !== names.length || value.some(({ name }, at) => name !== names[at]),
    )
  )
    throw new DetError(
      'bad-option',
      'The detections differ in their keypoints. Give each the same ones, in one order.',
    );
  const sigmas = names.length > 0 ? sigmasOf(names, options) : [];
  const placeOf = (name: string): number => {
    const place = places.get(name);
    if (place !== undefined) return place;
    throw new DetError(
      'bad-option',
      `The detections lack the labels' keypoint "${name}". Name their points as the data set does.`,
    );
  };
  return {
    detectionAreas: boxGeometry({ objects: [], detections }, false).detectionAreas,
    overlap(detection, object) {
      const found = detections[detection].value;
      const { keypoints, area, box, unclipped: { x1, y1, x2, y2 } = box } = objects[object];
      const similarity = (point: number, across: number, down: number): number =>
        Math.exp(-(across ** 2 + down ** 2) / (2 * sigmas[point]) ** 2 / (area + Number.EPSILON) / 2);
      let sum = 0;
      if (!keypoints?.length) {
        for (const [point, { x, y }] of found.entries())
          sum += similarity(point, beyond(x, x1, x2), beyond(y, y1, y2));
        return sum / found.length;
      }
      for (const { name, x, y } of keypoints) {
        const point = placeOf(name);
        sum += similarity(point, found[point].x - x, found[point].y - y);
      }
      return sum / keypoints.length;
    },
  };
}
