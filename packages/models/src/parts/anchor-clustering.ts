import { Random } from '@det/core';
import type { LabelledImage } from '../network/network.ts';

/** A width and a height, in pixels. */
export type AnchorSize = [width: number, height: number];

export interface Clustering {
  /** Smallest first. */
  anchors: AnchorSize[];
  /** The boxes' mean IoU with their closest anchor, when the two share a centre. */
  meanIou: number;
}

/** More boxes than this move no anchor by much. */
const maxBoxes = 5000;
const restarts = 4;
const maxRounds = 50;
/** The elbow is looked for up to this many anchors. */
const maxAnchors = 12;

function shapeIou(a: AnchorSize, b: AnchorSize): number {
  const shared = Math.min(a[0], b[0]) * Math.min(a[1], b[1]);
  return shared / (a[0] * a[1] + b[0] * b[1] - shared);
}

function closest(size: AnchorSize, anchors: readonly AnchorSize[]): { index: number; iou: number } {
  let [index, iou] = [0, -1];
  for (let at = 0; at < anchors.length; at++) {
    const overlap = shapeIou(size, anchors[at]);
    if (overlap > iou) [index, iou] = [at, overlap];
  }
  return { index, iou };
}

/** k-means++: each new anchor is a box, drawn by its squared distance from the earlier ones. */
function firstAnchors(sizes: readonly AnchorSize[], count: number, random: Random): AnchorSize[] {
  const anchors = [random.pick(sizes)];
  while (anchors.length < count) {
    let total = 0;
    const sums = sizes.map((size) => {
      total += (1 - closest(size, anchors).iou) ** 2;
      return total;
    });
    const draw = random.next() * total;
    anchors.push(sizes[sums.findIndex((sum) => sum >= draw)]);
  }
  return anchors;
}

/** Moves each anchor to the mean of the boxes that are closest to it, until nothing changes. */
function refine(sizes: readonly AnchorSize[], start: AnchorSize[]): Clustering {
  let latest: Clustering = { anchors: start, meanIou: -1 };
  let anchors = start;
  for (let round = 0; round < maxRounds; round++) {
    const sums = anchors.map(() => ({ width: 0, height: 0, count: 0 }));
    let total = 0;
    for (const size of sizes) {
      const { index, iou } = closest(size, anchors);
      sums[index].width += size[0];
      sums[index].height += size[1];
      sums[index].count++;
      total += iou;
    }
    if (total / sizes.length === latest.meanIou) break;
    latest = { anchors, meanIou: total / sizes.length };
    anchors = sums.map(({ width, height, count }, at) =>
      count ? [width / count, height / count] : latest.anchors[at],
    );
  }
  return latest;
}

function cluster(sizes: readonly AnchorSize[], count: number): Clustering {
  const { anchors, meanIou } = Array.from({ length: restarts }, (_, attempt) =>
    refine(sizes, firstAnchors(sizes, count, new Random('anchors', count, attempt))),
  ).reduce((best, next) => (next.meanIou > best.meanIou ? next : best));
  return { anchors: anchors.toSorted((a, b) => a[0] * a[1] - b[0] * b[1]), meanIou };
}

/**
 * k-means on boxes' sizes, with 1 − IoU as the distance (Redmon and Farhadi, 2017). Without a `count` it takes
 * the elbow: the count whose mean IoU lies furthest above the line from 1 anchor to 12. The result is repeatable.
 */
export function clusterAnchors(sizes: readonly AnchorSize[], count?: number): Clustering {
  if (sizes.length === 0 || !sizes.every(([width, height]) => width > 0 && height > 0)) {
    throw new Error('clusterAnchors: expected at least one box, each with a positive width and height');
  }
  const used = sizes.length > maxBoxes ? new Random('anchors').shuffle(sizes).slice(0, maxBoxes) : sizes;
  if (count) return cluster(used, count);
  const curve = Array.from({ length: maxAnchors }, (_, index) => cluster(used, index + 1));
  const slope = (curve[maxAnchors - 1].meanIou - curve[0].meanIou) / (maxAnchors - 1);
  const heights = curve.map(({ meanIou }, index) => meanIou - slope * index);
  return curve[heights.indexOf(Math.max(...heights))];
}

/** The sizes of the objects, other than crowds, once their images are stretched to squares of `side` pixels. */
export const stretchedSizes = (samples: readonly LabelledImage[], side: number): AnchorSize[] =>
  samples.flatMap(({ width, height, objects }) =>
    objects
      .filter(({ box, crowd }) => !crowd && box.x2 > box.x1 && box.y2 > box.y1)
      .map(
        ({ box }): AnchorSize => [((box.x2 - box.x1) * side) / width, ((box.y2 - box.y1) * side) / height],
      ),
  );
