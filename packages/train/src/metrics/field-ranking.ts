import type { Sample } from '../data/dataset.ts';
import type { FieldScoring, LearntField } from '../fields/field.ts';
import type { Geometry } from '../geometry/overlaps.ts';
import type { ScoredBox } from './metrics.ts';
import { type Ranking, rankDetections } from './ranking.ts';

interface Rules extends FieldScoring {
  classCount: number;
  limit: number;
  isCoco: boolean;
}

/** A split as an instance field scores it: with its own regions to ignore, limit and overlaps. */
export function rankField(
  field: LearntField,
  samples: readonly Sample[],
  detections: readonly ScoredBox[][],
  rules: Rules,
): { ranking: Ranking<ScoredBox>; geometry: Geometry } {
  const limit = Math.min(rules.limit, (rules.isCoco && field.detectionLimit?.(samples)) || Infinity);
  const scored = samples.map((sample) => ({ ...sample, objects: sample.objects.map(field.toScored) }));
  const ranking = rankDetections(scored, detections, rules.classCount, limit);
  const values = ranking.detections.map((detection) => ({
    box: detection.box,
    value: detection[field.name],
  }));
  return { ranking, geometry: field.geometry(ranking.objects, values, rules) };
}
