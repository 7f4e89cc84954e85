import type { Field, FieldSettings, Keypoint } from './field.ts';
import { cocoKeypoints, type KeypointLayout } from './keypoint-layout.ts';
import { leastPointScore } from './point-score.ts';

/** In pixels, and as a share of the points' extent, since rounding may move a flat peak a little. */
const tolerance = { least: 1, share: 0.01, score: 0.01 };

function layoutOf({ keypoints }: FieldSettings): KeypointLayout {
  if (keypoints) return keypoints;
  throw new Error('A network that predicts keypoints needs their layout in its `fieldSettings`.');
}

const within = (value: number, side: number): number => Math.min(Math.max(value, 0), side);

const extentOf = (points: readonly Keypoint[], axis: 'x' | 'y'): number =>
  Math.max(...points.map((point) => point[axis])) - Math.min(...points.map((point) => point[axis]));

function knownSkeleton(points: readonly Keypoint[]): KeypointLayout['skeleton'] {
  const { names, skeleton } = cocoKeypoints;
  return points.length === names.length && points.every(({ name }, at) => name === names[at]) ? skeleton : [];
}

export const keypointsField: Field<Keypoint[]> = {
  name: 'keypoints',
  output: 'keypoints',
  mirrorFault: ({ keypoints }) =>
    keypoints && !keypoints.mirror ? 'it is not known which of its keypoints swap in a mirror' : undefined,
  mirror({ data, shape }, settings) {
    const twins = layoutOf(settings).mirror as number[];
    const values = twins.flatMap((twin) => [1 - data[3 * twin], data[3 * twin + 1], data[3 * twin + 2]]);
    return { shape, data: Float32Array.from(values) };
  },
  decode: ({ data }, { x1, y1, x2, y2 }, { width, height }, settings) =>
    layoutOf(settings).names.map((name, point) => ({
      name,
      x: within(x1 + data[3 * point] * (x2 - x1), width),
      y: within(y1 + data[3 * point + 1] * (y2 - y1), height),
      score: data[3 * point + 2],
    })),
  // A piece is unsure of the points that lie outside its tile.
  merge: (pieces) =>
    pieces.reduce((best, piece) =>
      best.map((point, at) => (piece[at].score > point.score ? piece[at] : point)),
    ),
  isSame(a, b) {
    const slack = Math.max(tolerance.least, tolerance.share * Math.max(extentOf(a, 'x'), extentOf(a, 'y')));
    return a.every(({ x, y, score }, at) => {
      // An unsure point has several places that are nearly as good, and rounding may choose among them.
      const isNear = score < leastPointScore || Math.hypot(x - b[at].x, y - b[at].y) <= slack;
      return isNear && Math.abs(score - b[at].score) <= tolerance.score;
    });
  },
  draw(points, { line, dot }, { skeleton = knownSkeleton(points) }) {
    const isDrawn = (point?: Keypoint): boolean => point !== undefined && point.score >= leastPointScore;
    for (const [from, to] of skeleton)
      if (isDrawn(points[from]) && isDrawn(points[to])) line(points[from], points[to]);
    for (const [at, point] of points.entries()) if (isDrawn(point)) dot(point, at);
  },
};
