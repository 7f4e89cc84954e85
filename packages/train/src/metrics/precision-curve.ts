import type { Ranking } from './ranking.ts';

/** What became of each ranked detection. Bit t of an entry speaks for the t-th IoU threshold. */
export interface Outcomes {
  /** Set when the detection found an object that counts. */
  hits: Uint16Array;
  /** Set when the detection is neither right nor wrong. */
  ignored: Uint16Array;
}

/**
 * One class's interpolated precision at one IoU threshold: entry k is the best precision at which k + 1 or
 * more objects are found, so the length is the number of objects found.
 */
export function precisionCurve(
  { classStarts, ranks, limit }: Ranking,
  { hits, ignored }: Outcomes,
  classId: number,
  thresholdIndex: number,
): number[] {
  const bit = 1 << thresholdIndex;
  const end = classStarts[classId + 1];
  const curve: number[] = [];
  let counted = 0;
  for (let detection = classStarts[classId]; detection < end; detection++) {
    if (ranks[detection] < limit) counted += (~ignored[detection] >> thresholdIndex) & 1;
    if (hits[detection] & bit) curve.push((curve.length + 1) / counted);
  }
  for (let found = curve.length - 1; found > 0; found--) {
    curve[found - 1] = Math.max(curve[found - 1], curve[found]);
  }
  return curve;
}

/** The mean of a curve's precision at rising recall levels, for a class with `objectCount` objects. */
export function meanPrecisionAt(
  recalls: readonly number[],
  curve: readonly number[],
  objectCount: number,
): number {
  let sum = 0;
  let index = 0;
  for (const recall of recalls) {
    while (index < curve.length && (index + 1) / objectCount < recall) index++;
    if (index < curve.length) sum += curve[index];
  }
  return sum / recalls.length;
}
