// Overlaps of finished detections, for merging what several passes found.
import { type Box, iouOf } from '@det/core/portable';
import Flatbush from 'flatbush';
import type { Detection } from '../detections.ts';

export const widthOf = ({ x1, x2 }: Box): number => Math.max(x2 - x1, 0);
export const heightOf = ({ y1, y2 }: Box): number => Math.max(y2 - y1, 0);

const combine =
  (start: typeof Math.min, end: typeof Math.min) =>
  (a: Box, b: Box): Box => ({
    x1: start(a.x1, b.x1),
    y1: start(a.y1, b.y1),
    x2: end(a.x2, b.x2),
    y2: end(a.y2, b.y2),
  });
export const [intersection, hull] = [combine(Math.max, Math.min), combine(Math.min, Math.max)];

type Scored = Pick<Detection, 'box' | 'score' | 'classId'>;

export const bestFirst = (a: Scored, b: Scored): number => b.score - a.score;

/** For a box, the indices of the detections whose boxes meet it. */
export function neighboursAmong(detections: readonly { box: Box }[]): (box: Box) => number[] {
  if (detections.length === 0) return () => [];
  const tree = new Flatbush(detections.length);
  for (const { box } of detections) tree.add(box.x1, box.y1, box.x2, box.y2);
  tree.finish();
  return ({ x1, y1, x2, y2 }) => tree.search(x1, y1, x2, y2);
}

/**
 * Greedy NMS, at this IoU. Each kept detection comes with all of its class that meet it, or if `agnostic` of any class,
 * itself included. The `nms` operation would compare all pairs, and would be compiled for each number of boxes.
 */
export function keepBest<Found extends Scored>(
  detections: readonly Found[],
  limit: number,
  { agnostic = false } = {},
): { best: Found; near: Found[] }[] {
  const neighbours = neighboursAmong(detections);
  const dropped = new Set<Found>();
  return detections.toSorted(bestFirst).flatMap((best) => {
    if (dropped.has(best)) return [];
    const near = neighbours(best.box)
      .map((index) => detections[index])
      .filter(({ classId }) => agnostic || classId === best.classId);
    for (const other of near) if (iouOf(best.box, other.box) > limit) dropped.add(other);
    return { best, near };
  });
}

/** Those that NMS across classes keeps, best first. Without an IoU, all. */
export const suppressAcrossClasses = <Found extends Scored>(
  found: Found[],
  iou: number | undefined,
): Found[] => (iou === undefined ? found : keepBest(found, iou, { agnostic: true }).map(({ best }) => best));
