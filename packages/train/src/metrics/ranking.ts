import type { LabelledObject, Sample } from '../data/dataset.ts';
import { keyOf, ROW, sortByScore } from './radix-sort.ts';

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
  /** For each detection, its class, and its image's place in the order of the ids. */
  classIds: Int32Array;
  images: Int32Array;
  /** The detections' indices by class, then falling score, then image id, then the order given. */
  order: Int32Array;
  /** Class c owns `order[classStarts[c] .. classStarts[c + 1])`. */
  classStarts: Int32Array;
  /** For each detection, how many of its class in its image come before it. */
  ranks: Int32Array;
  /** The most detections of one class in one image that count. */
  limit: number;
  /** The groups that have both objects and detections, cut to the limit. None is kept, as there may be millions. */
  groups(): Iterable<Group>;
}

function compareIds({ id: a }: Sample, { id: b }: Sample): number {
  if (typeof a !== typeof b) return typeof a === 'number' ? -1 : 1;
  return a < b ? -1 : Number(a > b);
}

/**
 * Arrays of these lengths in one allocation. Each large one makes the garbage collector walk all the detections, so
 * with many of them the time would grow faster than the job.
 */
function allocateTogether(...lengths: number[]): Int32Array[] {
  const all = new Int32Array(lengths.reduce((sum, length) => sum + length, 0));
  let end = 0;
  return lengths.map((length) => {
    end += length;
    return all.subarray(end - length, end);
  });
}

/** Turns counts, each one place after its own, into the places where their runs start. */
function accumulate(starts: Int32Array): void {
  for (let at = 1; at < starts.length; at++) starts[at] += starts[at - 1];
}

/** Writes each detection's key, index and image at the `next` place of its class. */
function fillRows(
  rows: Int32Array,
  { classIds, images, keys }: Record<string, Int32Array>,
  next: Int32Array,
): void {
  for (let detection = 0; detection < classIds.length; detection++) {
    const at = ROW * next[classIds[detection]]++;
    rows[at] = keys[detection];
    rows[at + 1] = detection;
    rows[at + 2] = images[detection];
  }
}

/** Ranks `detections`, one list for each sample. Ties between images go by image id, as in pycocotools. */
export function rankDetections<Detection extends { classId: number; score: number }>(
  samples: readonly Sample[],
  detections: readonly Detection[][],
  classCount: number,
  limit: number,
): Ranking<Detection> {
  const byId = samples.map((_, index) => index).sort((a, b) => compareIds(samples[a], samples[b]));
  const [imageStarts, classStarts] = [new Int32Array(byId.length + 1), new Int32Array(classCount + 1)];
  imageStarts.set(
    byId.map((index) => detections[index].length),
    1,
  );
  accumulate(imageStarts);
  const count = imageStarts[byId.length];
  const [classIds, images, ranks, order, byImage, rows] = allocateTogether(
    count,
    count,
    count,
    count,
    count,
    ROW * count,
  );

  const flat = new Array<Detection>(count);
  // Until they are known, the ranks hold the keys.
  byId.forEach((index, image) => {
    const list = detections[index];
    for (let at = 0, own = imageStarts[image]; at < list.length; at++, own++) {
      const { classId, score } = list[at];
      flat[own] = list[at];
      images[own] = image;
      classIds[own] = classId;
      ranks[own] = keyOf(score);
      classStarts[classId + 1]++;
    }
  });
  const most = classStarts.reduce((a, b) => Math.max(a, b));
  accumulate(classStarts);

  // Each class is sorted alone, while it is in the cache.
  fillRows(rows, { classIds, images, keys: ranks }, classStarts.slice());
  const [spare, nextOfImage] = [new Int32Array(ROW * most), imageStarts.slice()];
  for (let classId = 0; classId < classCount; classId++) {
    const own = rows.subarray(ROW * classStarts[classId], ROW * classStarts[classId + 1]);
    if (own.length > ROW) sortByScore(own, spare, (detection) => flat[detection].score);
    for (let at = 0, place = classStarts[classId]; at < own.length; at += ROW, place++)
      order[place] = byImage[nextOfImage[own[at + 2]]++] = own[at + 1];
  }
  if (count > 0) ranks[byImage[0]] = 0;
  for (let place = 1; place < count; place++) {
    const own = byImage[place];
    const previous = byImage[place - 1];
    const follows = +(images[own] === images[previous]) & +(classIds[own] === classIds[previous]);
    ranks[own] = follows * (ranks[previous] + 1);
  }

  const objects: LabelledObject[] = [];
  for (const index of byId) for (const object of samples[index].objects) objects.push(object);
  function* groups(): Generator<Group> {
    const objectsOfClass = new Array<number[] | undefined>(classCount).fill(undefined);
    let nextObject = 0;
    for (const [image, index] of byId.entries()) {
      for (const { classId } of samples[index].objects) {
        objectsOfClass[classId] ??= [];
        objectsOfClass[classId].push(nextObject++);
      }
      for (let start = imageStarts[image], end = start; start < imageStarts[image + 1]; start = end) {
        end++;
        while (end < count && ranks[byImage[end]] > 0) end++;
        const candidates = objectsOfClass[classIds[byImage[start]]];
        if (candidates)
          yield { objects: candidates, detections: byImage.subarray(start, Math.min(end, start + limit)) };
      }
      for (const { classId } of samples[index].objects) objectsOfClass[classId] = undefined;
    }
  }
  return { objects, detections: flat, classIds, images, order, classStarts, ranks, limit, groups };
}

/** For each class, the number of its objects that `counts` accepts. */
export function countByClass(ranking: Ranking, counts: (object: LabelledObject) => boolean): Int32Array {
  const totals = new Int32Array(ranking.classStarts.length - 1);
  for (const object of ranking.objects) if (counts(object)) totals[object.classId]++;
  return totals;
}
