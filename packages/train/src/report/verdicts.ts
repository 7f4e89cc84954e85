import type { Box } from '@det/core';
import type { Keypoint } from '@det/models';
import type { LabelledKeypoint, Sample } from '../data/dataset.ts';
import type { Matching } from './matching.ts';

export const ERROR_KINDS = ['class', 'place', 'duplicate', 'background', 'missed'] as const;
export type ErrorKind = (typeof ERROR_KINDS)[number];

/** What a detection or an object came to. */
export interface Verdict {
  /** `mistaken` is an object that only a class or place error covers. That error stands for both. */
  kind: ErrorKind | 'right' | 'mistaken' | 'ignored';
  box: Box;
  /** The detection's class, or the object's where there is no `score`. */
  classId: number;
  score?: number;
  /** For a class error, the class of the object under it. */
  trueClassId?: number;
  /** The detection's points and, for a right one, its object's. */
  keypoints?: Keypoint[];
  trueKeypoints?: LabelledKeypoint[];
}

export const isError = ({ kind }: Verdict): boolean => ERROR_KINDS.some((error) => error === kind);

/** A cell of the confusion matrix. `NO_CLASS` is the side that an unpaired object or detection lacks. */
export type Pairing = [trueClassId: number, detectedClassId: number];
export const NO_CLASS = -1;

/** As in TIDE (Bolya et al., 2020), a box that overlaps an object less than this has nothing to do with it. */
const nearIou = 0.1;

function judgeImage(matching: Matching, objectIds: readonly number[], detectionIds: readonly number[]) {
  const { ranking, geometry, outcomes, iou, isRequired } = matching;
  const { objects, detections } = ranking;
  const verdicts: Verdict[] = [];
  const pairings: Pairing[] = [];
  const unpaired = new Set(objectIds.filter((object) => isRequired(objects[object])));
  const found = new Set<number>();
  const covered = new Set<number>();

  function nearest(detection: number, least: number, accepts: (object: number) => boolean) {
    let [best, bestOverlap] = [-1, least];
    for (const object of objectIds) {
      if (objects[object].crowd || !accepts(object)) continue;
      const overlap = geometry.overlap(detection, object);
      if (overlap >= bestOverlap) [best, bestOverlap] = [object, overlap];
    }
    return best;
  }

  function diagnose(detection: number): [ErrorKind, object: number] {
    const isOwn = (object: number) => objects[object].classId === detections[detection].classId;
    const own = nearest(detection, Math.min(nearIou, iou), isOwn);
    if (own >= 0 && geometry.overlap(detection, own) >= iou) return ['duplicate', -1];
    const other = nearest(detection, iou, (object) => !isOwn(object));
    if (other >= 0) return ['class', other];
    return [own >= 0 ? 'place' : 'background', own];
  }

  // Right detections go first: an object that one of them finds is confused with nothing.
  for (const detection of detectionIds.filter((id) => outcomes.hits[id])) {
    const { classId, score, box, keypoints } = detections[detection];
    const object = nearest(detection, 0, (id) => objects[id].classId === classId && unpaired.has(id));
    unpaired.delete(object);
    found.add(object);
    verdicts.push({
      kind: 'right',
      box,
      classId,
      score,
      ...(keypoints && { keypoints, trueKeypoints: objects[object]?.keypoints }),
    });
    pairings.push([classId, classId]);
  }
  for (const detection of detectionIds.filter((id) => !outcomes.hits[id])) {
    const { classId, score, box, keypoints } = detections[detection];
    const [kind, object] = diagnose(detection);
    const trueClassId = kind === 'class' ? objects[object].classId : undefined;
    covered.add(object);
    verdicts.push({ kind, box, classId, score, trueClassId, ...(keypoints && { keypoints }) });
    pairings.push([trueClassId !== undefined && unpaired.delete(object) ? trueClassId : NO_CLASS, classId]);
  }
  for (const object of objectIds.filter((id) => !found.has(id))) {
    const { box, classId } = objects[object];
    const kind = covered.has(object) ? 'mistaken' : 'missed';
    verdicts.push({ kind: isRequired(objects[object]) ? kind : 'ignored', box, classId });
    if (unpaired.has(object)) pairings.push([classId, NO_CLASS]);
  }
  return { verdicts, pairings };
}

/**
 * For each sample, the verdicts on its detections that score above `threshold` and on the objects that they leave.
 * Every such detection and every required object is in exactly one pairing.
 */
export function judgeImages(
  matching: Matching,
  samples: readonly Sample[],
  threshold: number,
): { verdicts: Verdict[]; pairings: Pairing[] }[] {
  const { detections, images } = matching.ranking;
  const kept = samples.map((): number[] => []);
  detections.forEach(({ score }, detection) => {
    if (score > threshold && matching.counts(detection)) kept[images[detection]].push(detection);
  });
  let nextObject = 0;
  return samples.map(({ objects }, image) =>
    judgeImage(
      matching,
      objects.map(() => nextObject++),
      kept[image].sort((a, b) => detections[b].score - detections[a].score),
    ),
  );
}
