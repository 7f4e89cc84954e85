import type { LabelledObject, Sample } from '../data/dataset.ts';
import { boxGeometry, type Geometry } from '../geometry/overlaps.ts';
import { matchCoco } from '../metrics/coco-matching.ts';
import type { ScoredBox } from '../metrics/metrics.ts';
import type { Outcomes } from '../metrics/precision-curve.ts';
import { type Ranking, rankDetections } from '../metrics/ranking.ts';
import { COCO_DETECTION_LIMIT, type MetricName } from '../metrics/score.ts';
import { matchVoc } from '../metrics/voc.ts';

/** A split as its metric matches it at one IoU threshold. Its images and objects are in the order of the samples. */
export interface Matching {
  ranking: Ranking<ScoredBox>;
  geometry: Geometry;
  outcomes: Outcomes;
  iou: number;
  /** Whether the metric demands that an object be found. */
  isRequired(object: LabelledObject): boolean;
  /** Whether the metric takes a detection as either right or wrong. */
  counts(detection: number): boolean;
}

export function matchSplit(
  samples: readonly Sample[],
  detections: readonly ScoredBox[][],
  classCount: number,
  { metric, iou, maxDetections }: { metric: MetricName; iou: number; maxDetections?: number },
): Matching {
  const isCoco = metric === 'coco';
  const ranking = rankDetections(
    samples.map((sample, id) => ({ ...sample, id })),
    detections,
    classCount,
    maxDetections ?? (isCoco ? COCO_DETECTION_LIMIT : Infinity),
  );
  const geometry = boxGeometry(ranking, !isCoco);
  const outcomes = isCoco
    ? matchCoco(ranking, geometry, [iou], [[-Infinity, Infinity]])[0]
    : matchVoc(ranking, geometry, iou);
  return {
    ranking,
    geometry,
    outcomes,
    iou,
    isRequired: ({ crowd, difficult }) => !crowd && (isCoco || !difficult),
    counts: (detection) => !outcomes.ignored[detection],
  };
}
