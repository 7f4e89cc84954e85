import type { Ranking } from './ranking.ts';

/** What became of each detection of a `Ranking`. Bit t of an entry speaks for the t-th IoU threshold. */
export interface Outcomes {
  /** Set when the detection found an object that counts. */
  hits: Uint16Array;
  /** Set when the detection is neither right nor wrong, as is one past the ranking's limit. */
  ignored: Uint16Array;
}

const gathered = new Int32Array(1024);
const countedAt = new Int32Array(gathered.length);

const lowestBit = (bits: number): number => 31 - Math.clz32(bits & -bits);

/**
 * One class's interpolated precision at each of `count` IoU thresholds: entry k of a curve is the best precision at
 * which k + 1 or more objects are found, so its length is the number of objects found.
 */
export function precisionCurves(
  { order, classStarts }: Ranking,
  { hits, ignored }: Outcomes,
  classId: number,
  count: number,
): number[][] {
  const curves = Array.from({ length: count }, (): number[] => []);
  const everyBit = (1 << count) - 1;
  // Most detections count at every threshold or at none, so only the exceptions are tallied for each.
  const exceptions = new Int32Array(count);
  let counted = 0;
  for (let start = classStarts[classId]; start < classStarts[classId + 1]; start += gathered.length) {
    // These reads are far apart. Without a branch between them, the processor waits for many at once.
    const length = Math.min(gathered.length, classStarts[classId + 1] - start);
    for (let at = 0; at < length; at++)
      gathered[at] = (hits[order[start + at]] << 16) | (ignored[order[start + at]] & everyBit);
    // The usual cases alternate at random, so they are passed over without a branch too.
    let unusual = 0;
    for (let at = 0; at < length; at++) {
      const both = gathered[at];
      const counts = +(both !== everyBit);
      counted += counts;
      gathered[unusual] = both;
      countedAt[unusual] = counted;
      unusual += counts & +(both !== 0);
    }
    for (let at = 0; at < unusual; at++) {
      const both = gathered[at];
      for (let bits = both & everyBit; bits !== 0; bits &= bits - 1) exceptions[lowestBit(bits)]++;
      for (let bits = both >>> 16; bits !== 0; bits &= bits - 1) {
        const curve = curves[lowestBit(bits)];
        curve.push((curve.length + 1) / (countedAt[at] - exceptions[lowestBit(bits)]));
      }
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
    // This lands just short of the place, which the division then decides as other tools do.
    index = Math.max(index, Math.floor(recall * objectCount) - 2);
    while (index < curve.length && (index + 1) / objectCount < recall) index++;
    if (index < curve.length) sum += curve[index];
  }
  return sum / recalls.length;
}
