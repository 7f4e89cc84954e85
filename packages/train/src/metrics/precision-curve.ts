import type { Ranking } from './ranking.ts';

/** What became of each detection of a `Ranking`. Bit t of an entry speaks for the t-th IoU threshold. */
export interface Outcomes {
  /** Set when the detection found an object that counts. */
  hits: Uint16Array;
  /** Set when the detection is neither right nor wrong. */
  ignored: Uint16Array;
}

/**
 * One class's interpolated precision at each of `count` IoU thresholds: entry k of a curve is the best precision at
 * which k + 1 or more objects are found, so its length is the number of objects found.
 */
export function precisionCurves(
  { order, classStarts, ranks, limit }: Ranking,
  { hits, ignored }: Outcomes,
  classId: number,
  count: number,
): number[][] {
  const curves = Array.from({ length: count }, (): number[] => []);
  const everyBit = 2 ** count - 1;
  // Most detections count at every threshold or at none, so only the exceptions are tallied for each.
  const exceptions = new Int32Array(count);
  let counted = 0;
  for (let place = classStarts[classId]; place < classStarts[classId + 1]; place++) {
    const detection = order[place];
    const skipped = ignored[detection] & everyBit;
    if (skipped === everyBit || ranks[detection] >= limit) continue;
    counted++;
    if (skipped === 0 && hits[detection] === 0) continue;
    for (let index = 0; index < count; index++) {
      exceptions[index] += (skipped >> index) & 1;
      if ((hits[detection] >> index) & 1)
        curves[index].push((curves[index].length + 1) / (counted - exceptions[index]));
    }
  }
  for (const curve of curves) {
    for (let found = curve.length - 1; found > 0; found--) {
      curve[found - 1] = Math.max(curve[found - 1], curve[found]);
    }
  }
  return curves;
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
