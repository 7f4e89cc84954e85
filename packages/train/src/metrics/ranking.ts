import type { LabelledObject, Sample } from '../data/dataset.ts';
import { orderByScore, sortByKey } from './radix-sort.ts';

/** The objects and the detections, best first, of one class in one image, as indices into a `Ranking`. */
export interface Group {
  objects: number[];
  detections: Int32Array;
}

/** A split's objects and detections in the orders that every metric reads them in. */
export interface Ranking<Detection = unknown> {
  objects: LabelledObject[];
  /** Image by image, as they lie in memory, so that matching reads them in order. */
  detections: Detection[];
  /** Their indices by class, then falling score, then image id, then the order given. */
  order: Int32Array;
  /** Class c owns `order[classStarts[c] .. classStarts[c + 1])`. */
  classStarts: Int32Array;
  /** For each detection, how many of its class in its image come before it. */
  ranks: Int32Array;
  /** The most detections of one class in one image that count. */
  limit: number;
  /** The groups that have both objects and detections, cut to the limit. */
  groups: Group[];
}

function compareIds({ id: a }: Sample, { id: b }: Sample): number {
  if (typeof a !== typeof b) return typeof a === 'number' ? -1 : 1;
  return a < b ? -1 : Number(a > b);
}

function flatten<Detection extends { classId: number; score: number }>(lists: readonly Detection[][]) {
  const count = lists.reduce((sum, list) => sum + list.length, 0);
  const rows = new Array<Detection>(count);
  const images = new Int32Array(count);
  const classIds = new Int32Array(count);
  const scores = new Float64Array(count);
  let index = 0;
  for (const [image, list] of lists.entries()) {
    for (const detection of list) {
      rows[index] = detection;
      images[index] = image;
      classIds[index] = detection.classId;
      scores[index++] = detection.score;
    }
  }
  return { rows, images, classIds, scores };
}

/** Ranks `detections`, one list for each sample. Ties between images go by image id, as in pycocotools. */
export function rankDetections<Detection extends { classId: number; score: number }>(
  samples: readonly Sample[],
  detections: readonly Detection[][],
  classCount: number,
  limit: number,
): Ranking<Detection> {
  const byId = samples.map((_, index) => index).sort((a, b) => compareIds(samples[a], samples[b]));
  const flat = flatten(byId.map((index) => detections[index]));
  const { rows, images, classIds } = flat;
  const { sorted: order, starts: classStarts } = sortByKey(orderByScore(flat.scores), classIds, classCount);
  const { sorted, starts } = sortByKey(order, images, samples.length);

  const objects: LabelledObject[] = [];
  const ranks = new Int32Array(order.length);
  const groups: Group[] = [];
  for (const [image, index] of byId.entries()) {
    const objectsOfClass = new Map<number, number[]>();
    for (const object of samples[index].objects) {
      const siblings = objectsOfClass.get(object.classId) ?? [];
      objectsOfClass.set(object.classId, siblings);
      siblings.push(objects.push(object) - 1);
    }
    let end = starts[image];
    while (end < starts[image + 1]) {
      const start = end;
      const classId = classIds[sorted[start]];
      for (; end < starts[image + 1] && classIds[sorted[end]] === classId; end++) {
        ranks[sorted[end]] = end - start;
      }
      const candidates = objectsOfClass.get(classId);
      if (!candidates) continue;
      groups.push({ objects: candidates, detections: sorted.subarray(start, Math.min(end, start + limit)) });
    }
  }
  return { objects, detections: rows, order, classStarts, ranks, limit, groups };
}

/** For each class, the number of its objects that `counts` accepts. */
export function countByClass(ranking: Ranking, counts: (object: LabelledObject) => boolean): Int32Array {
  const totals = new Int32Array(ranking.classStarts.length - 1);
  for (const object of ranking.objects) if (counts(object)) totals[object.classId]++;
  return totals;
}
