// Compares detections, as rows of x1, y1, x2, y2, score and class.

/** Fewer detections say too little about a network. */
export const leastDetections = 20;

export const toRows = ({ detections }) =>
  detections.map(({ box, score, classId }) => [box.x1, box.y1, box.x2, box.y2, score, classId]);

/** The same class, with each edge within a pixel or a hundredth of the longer side. */
export function isSameBox(a, b) {
  const tolerance = Math.max(1, (b[2] - b[0]) / 100, (b[3] - b[1]) / 100);
  return a[5] === b[5] && [0, 1, 2, 3].every((edge) => Math.abs(a[edge] - b[edge]) <= tolerance);
}

const rankedScores = (rows) => rows.map((row) => row[4]).sort((a, b) => b - a);

/**
 * Where scores nearly tie, rounding decides which boxes NMS keeps. So a detection is right if it is one of the
 * reference's `candidates`, which NMS has not thinned, and the choice among them is right if the scores agree by rank.
 */
export function sameDespiteTies({ detections: found }, { detections: expected, candidates }) {
  const isSameScore = (a, b) => Math.abs(a - b) <= 0.01;
  const countAmong = (others) =>
    found.filter((row) => others.some((other) => isSameBox(row, other) && isSameScore(row[4], other[4])))
      .length;
  const [right, scores] = [countAmong(candidates), rankedScores(found)];
  const ranks = rankedScores(expected).filter((score, rank) => isSameScore(score, scores[rank])).length;
  return {
    passed:
      expected.length >= leastDetections &&
      Math.min(right, ranks) >= 0.9 * Math.max(found.length, expected.length),
    text: `${right} of ${found.length} detections are right, ${countAmong(expected)} the same, ${ranks} of ${expected.length} ranks`,
  };
}
