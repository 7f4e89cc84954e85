// Each check compares det's outputs with the peer's in float32. Both are arrays by name.
import { scoreProposals } from '../packages/train/dist/index.js';

export const sameValues = (tolerance) => (found, expected) => {
  const errors = Object.entries(expected).map(([name, values]) => {
    const error = values.reduce((sum, value, at) => sum + (value - found[name][at]) ** 2, 0);
    return Math.sqrt(error / values.reduce((sum, value) => sum + value ** 2, 0));
  });
  const worst = Math.max(...errors);
  return { passed: worst <= tolerance, text: `relative L2 error ${worst.toExponential(1)}` };
};

export function samePicks(found, expected) {
  const passed = found.picks.join() === expected.picks.join();
  return { passed, text: `${passed ? 'the same' : 'not the'} ${expected.picks.length} boxes kept` };
}

export const sameLosses = (tolerance) => (found, expected) => {
  const passed = expected.losses.every((loss, step) => Math.abs(found.losses[step] / loss - 1) <= tolerance);
  const list = ({ losses }) => Array.from(losses, (loss) => loss.toFixed(3)).join(' → ');
  return { passed, text: `loss ${list(found)}, peer ${list(expected)}` };
};

const rowsOf = (values) =>
  Array.from({ length: values.length / 6 }, (_, row) => values.subarray(6 * row, 6 * row + 6));

/** Detections are rows of x1, y1, x2, y2, score and class, of which `share` must agree, each in `pointShare` of any keypoints. */
export const sameDetections =
  (share, pointShare = 1) =>
  (found, expected) => {
    const tolerances = [1, 1, 1, 1, 0.01, 0];
    const [ours, theirs] = [rowsOf(found.detections), rowsOf(expected.detections)];
    const sameArea = (own, other) =>
      !expected.maskAreas ||
      Math.abs(found.maskAreas[own] - expected.maskAreas[other]) <= 20 + 0.02 * expected.maskAreas[other];
    const values = (expected.keypoints?.length ?? 0) / theirs.length;
    // A seeded heat map has peaks that nearly tie, and rounding may choose another.
    const samePoints = (own, other) => {
      const near = Array.from(
        { length: values },
        (_, at) =>
          Math.abs(found.keypoints[own * values + at] - expected.keypoints[other * values + at]) <= 1,
      );
      return near.filter(Boolean).length >= pointShare * values;
    };
    const matched = theirs.filter((wanted, other) =>
      ours.some(
        (row, own) =>
          row.every((value, at) => Math.abs(value - wanted[at]) <= tolerances[at]) &&
          sameArea(own, other) &&
          samePoints(own, other),
      ),
    ).length;
    return {
      passed: theirs.length >= 20 && matched >= share * Math.max(ours.length, theirs.length),
      text: `${matched} of ${theirs.length} detections`,
    };
  };

/** `ap` is det's on labelled photos, before and after `quantize`. */
export const littleLoss = ({ ap: [before, after] }) => ({
  passed: before - after <= 0.01,
  text: `AP ${before.toFixed(3)} → ${after.toFixed(3)}`,
});

/** `counts` has the number of detections in each photo or frame. */
export const sameCounts = (tolerance) => (found, expected) => {
  const total = expected.counts.reduce((sum, count) => sum + count);
  const apart = expected.counts.reduce((sum, count, at) => sum + Math.abs(count - found.counts[at]), 0);
  return {
    passed: found.counts.length === expected.counts.length && apart <= tolerance * total,
    text: `counts differ by ${apart} of ${total} detections`,
  };
};

/** Proposals are named by the index of their sample. */
export const noLowerRecall = (samples, classes) => (found, expected) => {
  const options = { classes, counts: [2000], ious: [0.5] };
  const [ours, theirs] = [found, expected].map(
    (proposals) =>
      scoreProposals(
        samples,
        samples.map((_, at) => proposals[at]),
        options,
      ).counts[0].recall[0],
  );
  return { passed: ours >= theirs, text: `recall ${ours.toFixed(3)}, peer ${theirs.toFixed(3)}` };
};
