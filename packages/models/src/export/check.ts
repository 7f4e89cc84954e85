import { type Pixels, resolveTarget } from '@det/core';
import type { Detection } from '../inference/detections.ts';
import { Detector } from '../inference/detector.ts';
import { singlePass } from '../inference/views/test-time.ts';
import { comparedDetections, findMissing, isNear, isSame } from './agreement.ts';
import type { ExportMetadata } from './metadata.ts';
import { findRuntime } from './runtime.ts';
import { openSession } from './session.ts';

export type ExportCheck =
  | {
      checked: true;
      /** How many of det's detections were looked for in the file's, and how many of those were there. */
      compared: number;
      matched: number;
    }
  | { checked: false; reason: string };

/**
 * Rounding may swap two scores that nearly tie, and NMS then keeps the other box. So this share of the detections
 * may differ, each weighed by its score: a few of many faint ones, and no sure one of a few. Rounded weights swap more.
 */
const standards = {
  exact: { isAlike: isSame, allowedShare: 0.05 },
  rounded: { isAlike: isNear, allowedShare: 0.2 },
};

const weightOf = (detections: readonly Detection[]): number =>
  detections.reduce((sum, { score }) => sum + Math.max(score, Number.MIN_VALUE), 0);

type Comparison = ReturnType<typeof findMissing>;

function judge(comparisons: readonly Comparison[], allowedShare: number, own: string, other: string): void {
  const [compared, missing] = [
    comparisons.flatMap((each) => each.compared),
    comparisons.flatMap((each) => each.missing),
  ];
  if (weightOf(missing) <= allowedShare * weightOf(compared)) return;
  const { label, score, box } = missing.reduce((best, next) => (next.score > best.score ? next : best));
  const corners = [box.x1, box.y1, box.x2, box.y2].map((edge) => edge.toFixed(1)).join(', ');
  throw new Error(
    `${other} lacks ${missing.length} of the best ${compared.length} detections of ${own}, such as ${label} with score ${score.toPrecision(3)} at ${corners}`,
  );
}

/**
 * Runs `file` in onnxruntime-node and `detector` in float32 on `pictures`. It throws if they disagree. The threshold
 * is low enough that there is something to compare, whatever the pictures show.
 */
export async function checkExport(
  file: Uint8Array,
  detector: Detector,
  metadata: ExportMetadata,
  pictures: readonly Pixels[],
): Promise<ExportCheck> {
  const runtime = findRuntime();
  if (typeof runtime === 'string') return { checked: false, reason: runtime };
  const [{ network, description, engine }, { nms, maxDetections }] = [detector, metadata];
  const exact = new Detector(network, description, { ...engine, precision: 'f32' });
  const session = await openSession(runtime, file, metadata, {
    intraOpNumThreads: resolveTarget(engine).threads,
  });
  const { isAlike, allowedShare } = metadata.weightType ? standards.rounded : standards.exact;
  const [lost, added]: Comparison[][] = [[], []];
  try {
    for (const picture of pictures) {
      const { detections: expected } = await exact.detect(picture, {
        ...singlePass,
        threshold: 0,
        nms,
        maxDetections,
      });
      // The file gets a threshold well under the compared scores, so that this input is tried too.
      const threshold = Math.max(expected[2 * comparedDetections]?.score ?? 0, 0) * 0.99;
      const found = await session.run(picture, threshold);
      lost.push(findMissing(expected, found, picture, isAlike));
      added.push(findMissing(found, expected, picture, isAlike));
    }
  } finally {
    await session.release();
  }
  judge(lost, allowedShare, 'det', 'the file');
  judge(added, allowedShare, 'the file', 'det');
  const [compared, missing] = (['compared', 'missing'] as const).map(
    (list) => lost.flatMap((each) => each[list]).length,
  );
  if (compared > 0) return { checked: true, compared, matched: compared - missing };
  return {
    checked: false,
    reason: 'det finds nothing to compare, even at threshold 0. Give a photo with objects.',
  };
}
