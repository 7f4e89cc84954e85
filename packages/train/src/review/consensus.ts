// Weighted boxes fusion (Solovyev et al., 2021). What a model sees in every view is its opinion, and the rest its noise.
import { type Box, iouOf } from '@det/core';
import type { ScoredBox } from '../metrics/metrics.ts';

const SAME_OBJECT_IOU = 0.55;

/** One object's detections by their view, at most one of each. */
interface Sightings {
  best: ScoredBox;
  byView: Map<number, ScoredBox>;
}

function meanOf({ best, byView }: Sightings, viewCount: number): ScoredBox {
  const all = [...byView.values()];
  const total = all.reduce((sum, { score }) => sum + score, 0);
  const edge = (name: keyof Box): number =>
    all.reduce((sum, { box, score }) => sum + ((box[name] - best.box[name]) * score) / total, best.box[name]);
  const box = { x1: edge('x1'), y1: edge('y1'), x2: edge('x2'), y2: edge('y2') };
  return { classId: best.classId, box, score: total / viewCount };
}

function closestTo(box: Box, view: number, objects: readonly Sightings[]): Sightings | undefined {
  let closest: Sightings | undefined;
  let most = SAME_OBJECT_IOU;
  for (const object of objects) {
    const iou = iouOf(object.best.box, box);
    if (iou > most && !object.byView.has(view)) [closest, most] = [object, iou];
  }
  return closest;
}

/** Each object's mean box and score over several views of an image. A view that misses it gives a score of 0. */
export function consensusOf(views: readonly (readonly ScoredBox[])[]): readonly ScoredBox[] {
  if (views.length === 1) return views[0];
  const byClass = new Map<number, Sightings[]>();
  const ranked = views
    .flatMap((detections, view) => detections.map((detection) => ({ detection, view })))
    .sort((a, b) => b.detection.score - a.detection.score);
  for (const { detection, view } of ranked) {
    const objects = byClass.get(detection.classId) ?? [];
    byClass.set(detection.classId, objects);
    const seen = closestTo(detection.box, view, objects);
    if (seen) seen.byView.set(view, detection);
    else objects.push({ best: detection, byView: new Map([[view, detection]]) });
  }
  return [...byClass.values()].flat().map((object) => meanOf(object, views.length));
}
