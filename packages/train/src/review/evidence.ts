// What one image's detections say of its labels. Weak detections count too: even a trace speaks for a label.
import { areaOf, type Box, iouOf } from '@det/core';
import type { LabelledObject, Sample } from '../data/dataset.ts';
import type { ScoredBox } from '../metrics/metrics.ts';

/** A detection, and its score after a discount for how badly it fits. */
export interface Witness {
  detection: ScoredBox;
  weight: number;
}

/** The numbers are discounted scores, and 0 where no detection applies. */
export interface LabelEvidence {
  object: LabelledObject;
  /** For an object of its class about there. */
  own: number;
  /** For an object of its class in this very box. */
  tight: number;
  /** For anything there that no other label explains. */
  trace: number;
  /** The best detection of another class in its box. */
  rival?: Witness;
  /** The best detection of its class that overlaps it, and no other label more. */
  near?: Witness;
  /** Its highest IoU with an earlier label of its class. */
  repeat: number;
}

/** A detection on which no label lies. */
export interface Stray {
  detection: ScoredBox;
  /** From 0 to 1: how far it is a part of a label of its class, or holds one. */
  nesting: number;
}

export interface Evidence {
  sample: Sample;
  labels: LabelEvidence[];
  strays: Stray[];
  /** The scores of the detections that lie on a label. */
  confirmed: number[];
}

/** A detection that scores lower suggests no change. */
export const LEAST_SUGGESTION = 0.05;
const SAME_OBJECT_IOU = 0.5;
/** Detections of two classes must overlap more to be one object, as a rider overlaps a horse. */
const SAME_BOX_IOU = 0.7;
const OTHER_CLASS_TRACE = 0.3;

/** 0 at `from`, 1 at `to`, and level beyond them. */
export const ramp = (value: number, from: number, to: number): number =>
  Math.min(1, Math.max(0, (value - from) / (to - from)));

function sharedArea(a: Box, b: Box): number {
  const iou = iouOf(a, b);
  return (iou * (areaOf(a) + areaOf(b))) / (1 + iou);
}

/** A detection with the labels that it overlaps, the closest first. */
interface Placed {
  detection: ScoredBox;
  overlaps: { label: LabelEvidence; iou: number }[];
}

const stronger = (held: Witness | undefined, detection: ScoredBox, weight: number): Witness | undefined =>
  weight > (held?.weight ?? 0) ? { detection, weight } : held;

function testify({ detection, overlaps }: Placed): void {
  const { score, classId } = detection;
  const ofItsClass = overlaps.find(({ label }) => label.object.classId === classId);
  for (const { label, iou } of overlaps) {
    const closest = overlaps[0].iou;
    const unexplained = closest > iou ? score * (1 - ramp(closest, 0.3, 0.6)) : score;
    if (label.object.classId === classId) {
      label.own = Math.max(label.own, score * ramp(iou, 0.3, 0.6));
      label.tight = Math.max(label.tight, score * ramp(iou, 0.6, 0.85));
      label.trace = Math.max(label.trace, label.own, unexplained * ramp(iou, 0.1, 0.3));
      label.near = stronger(label.near, detection, unexplained * ramp(iou, 0.2, 0.35));
    } else {
      label.trace = Math.max(label.trace, OTHER_CLASS_TRACE * unexplained * ramp(iou, 0.3, 0.6));
      const unclaimed = score * (1 - ramp(ofItsClass?.iou ?? 0, 0.3, 0.6));
      label.rival = stronger(label.rival, detection, unclaimed * ramp(iou, 0.4, 0.75));
    }
  }
}

/** The best detection of each object. Some models have no NMS, and few have any across classes. */
function distinct(placed: readonly Placed[]): Placed[] {
  const kept: Placed[] = [];
  for (const next of placed) {
    const { score, classId, box } = next.detection;
    if (score < LEAST_SUGGESTION) break;
    const isRepeat = kept.some(
      ({ detection }) =>
        iouOf(detection.box, box) > (detection.classId === classId ? SAME_OBJECT_IOU : SAME_BOX_IOU),
    );
    if (!isRepeat) kept.push(next);
  }
  return kept;
}

/** Whether a label is of this object. One of another class that the model finds too is of a neighbour. */
function isOnLabel({ detection: { classId, score }, overlaps }: Placed): boolean {
  return overlaps.some(({ label: { object, own }, iou }) => {
    const isNeighbour = object.classId !== classId && own > score / 2;
    return iou >= (isNeighbour ? SAME_BOX_IOU : SAME_OBJECT_IOU);
  });
}

function nestingOf({ detection: { box, classId }, overlaps }: Placed): number {
  return overlaps.reduce((most, { label: { object } }) => {
    if (object.classId !== classId) return most;
    return Math.max(most, sharedArea(box, object.box) / Math.min(areaOf(box), areaOf(object.box)));
  }, 0);
}

/** Holds an image's labels against its detections, which have the data set's classes. */
export function examine(sample: Sample, detections: readonly ScoredBox[]): Evidence {
  const objects = sample.objects.filter(({ crowd }) => !crowd);
  const crowds = sample.objects.filter(({ crowd }) => crowd);
  const labels = objects.map((object, index): LabelEvidence => {
    const earlier = objects.slice(0, index).filter(({ classId }) => classId === object.classId);
    const repeat = earlier.reduce((most, { box }) => Math.max(most, iouOf(box, object.box)), 0);
    return { object, own: 0, tight: 0, trace: 0, repeat };
  });
  const isInCrowd = ({ box, classId }: ScoredBox): boolean =>
    crowds.some((crowd) => crowd.classId === classId && sharedArea(crowd.box, box) > areaOf(box) / 2);
  const placed = detections
    .toSorted((a, b) => b.score - a.score)
    .map((detection): Placed => {
      const touched = labels.filter(({ object }) => iouOf(object.box, detection.box) > 0);
      const overlaps = touched.map((label) => ({ label, iou: iouOf(label.object.box, detection.box) }));
      return { detection, overlaps: overlaps.sort((a, b) => b.iou - a.iou) };
    })
    .filter(({ detection, overlaps }) => overlaps[0]?.iou >= SAME_OBJECT_IOU || !isInCrowd(detection));
  placed.forEach(testify);
  const sighted = distinct(placed);
  return {
    sample,
    labels,
    strays: sighted
      .filter((each) => !isOnLabel(each) && !isInCrowd(each.detection))
      .map((each) => ({ detection: each.detection, nesting: nestingOf(each) })),
    confirmed: sighted.filter(isOnLabel).map(({ detection }) => detection.score),
  };
}
