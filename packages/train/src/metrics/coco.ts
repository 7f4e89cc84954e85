import type { Geometry } from '../geometry/overlaps.ts';
import { type AreaRange, isRequired, matchCoco } from './coco-matching.ts';
import { type ClassFigures, mean, precisionFigures } from './metrics.ts';
import { meanPrecisionAt, type Outcomes, precisionCurves } from './precision-curve.ts';
import { countByClass, type Ranking } from './ranking.ts';

/** Rounds as NumPy does, which decides the overlaps and recalls that fall exactly on a level. */
function linspace(first: number, last: number, count: number): number[] {
  const step = (last - first) / (count - 1);
  return Array.from({ length: count }, (_, index) => (index === count - 1 ? last : index * step + first));
}

const IOU_THRESHOLDS = linspace(0.5, 0.95, 10);
const RECALL_LEVELS = linspace(0, 1, 101);
/** All, small, medium and large. */
const AREA_RANGES: readonly AreaRange[] = [
  [0, 1e10],
  [0, 32 ** 2],
  [32 ** 2, 96 ** 2],
  [96 ** 2, 1e10],
];

/** Each class's hits, summed over the thresholds, among its best `limit` detections in each image. */
function countHits({ classIds, classStarts, ranks }: Ranking, { hits }: Outcomes, limit: number): Int32Array {
  const counts = new Int32Array(classStarts.length - 1);
  for (let detection = 0; detection < hits.length; detection++) {
    if (hits[detection] === 0 || ranks[detection] >= limit) continue;
    for (let bits = hits[detection]; bits !== 0; bits &= bits - 1) counts[classIds[detection]]++;
  }
  return counts;
}

/** COCO's twelve figures for each class, over IoU 0.50 to 0.95 or at the single threshold `iou`. */
export function scoreCoco(
  ranking: Ranking,
  geometry: Geometry,
  classes: readonly string[],
  iou?: number,
  hasRecallByThreshold = false,
): ClassFigures[] {
  const thresholds = iou === undefined ? IOU_THRESHOLDS : [iou];
  const outcomes = matchCoco(ranking, geometry, thresholds, AREA_RANGES);
  const counts = AREA_RANGES.map((range) => countByClass(ranking, (object) => isRequired(object, range)));
  const [firstHits, tenHits] = [1, 10].map((limit) => countHits(ranking, outcomes[0], limit));
  return classes.map((name, classId) => {
    const [all, small, medium, large] = outcomes.map((outcome, range) => {
      const objects = counts[range][classId];
      const curves = objects === 0 ? [] : precisionCurves(ranking, outcome, classId, thresholds.length);
      return {
        objects,
        precisions: curves.map((curve) => meanPrecisionAt(RECALL_LEVELS, curve, objects)),
        recalls: curves.map((curve) => curve.length / objects),
      };
    });
    const recallOf = (hits: Int32Array) =>
      all.objects === 0 ? null : hits[classId] / (all.objects * thresholds.length);
    const recallAt = (threshold: number) => all.recalls[thresholds.indexOf(threshold)] ?? null;
    return {
      name,
      objects: all.objects,
      ...precisionFigures(thresholds, all.precisions),
      apSmall: mean(small.precisions),
      apMedium: mean(medium.precisions),
      apLarge: mean(large.precisions),
      ar1: recallOf(firstHits),
      ar10: recallOf(tenHits),
      ar100: mean(all.recalls),
      arSmall: mean(small.recalls),
      arMedium: mean(medium.recalls),
      arLarge: mean(large.recalls),
      ...(hasRecallByThreshold && { ar50: recallAt(0.5), ar75: recallAt(0.75) }),
    };
  });
}
