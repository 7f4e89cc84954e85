import type { Geometry } from '../geometry/overlaps.ts';
import { type ClassFigures, NO_FIGURES, precisionFigures } from './metrics.ts';
import { meanPrecisionAt, type Outcomes, precisionCurves } from './precision-curve.ts';
import { countByClass, type Ranking } from './ranking.ts';

const ELEVEN_RECALLS = Array.from({ length: 11 }, (_, index) => index / 10);

/** Unlike in COCO, a detection gets only the object that it overlaps most, even when that one is taken. */
export function matchVoc(
  { objects, detections, groups, ranks, limit }: Ranking,
  geometry: Geometry,
  iou: number,
): Outcomes {
  const hits = new Uint16Array(detections.length);
  const ignored = new Uint16Array(detections.length).map((_, at) => Number(ranks[at] >= limit));
  const taken = new Uint8Array(objects.length);
  for (const group of groups()) {
    for (const detection of group.detections) {
      let best = -1;
      let bestOverlap = 0;
      let inCrowd = false;
      for (const object of group.objects) {
        const overlap = geometry.overlap(detection, object);
        if (overlap < iou) continue;
        if (objects[object].crowd) inCrowd = true;
        else if (overlap > bestOverlap) [best, bestOverlap] = [object, overlap];
      }
      if (best < 0 ? inCrowd : objects[best].difficult) ignored[detection] = 1;
      else if (best >= 0 && !taken[best]) hits[detection] = taken[best] = 1;
    }
  }
  return { hits, ignored };
}

/** PASCAL VOC's AP for each class: the area under the curve (2010 on), or its mean at 11 recalls (2007). */
export function scoreVoc(
  ranking: Ranking,
  geometry: Geometry,
  classes: readonly string[],
  { iou = 0.5, elevenPoint }: { iou?: number; elevenPoint: boolean },
): ClassFigures[] {
  const outcomes = matchVoc(ranking, geometry, iou);
  const counts = countByClass(ranking, (object) => !object.difficult && !object.crowd);
  return classes.map((name, classId) => {
    const objects = counts[classId];
    if (objects === 0) return { name, objects, ...NO_FIGURES };
    const [curve] = precisionCurves(ranking, outcomes, classId, 1);
    const ap = elevenPoint
      ? meanPrecisionAt(ELEVEN_RECALLS, curve, objects)
      : curve.reduce((sum, precision) => sum + precision, 0) / objects;
    return { name, objects, ...NO_FIGURES, ...precisionFigures([iou], [ap]) };
  });
}
