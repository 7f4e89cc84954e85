import type { Box, HostTensor, ImageSize } from '@det/core';
import type { Field, FieldSettings, FieldTargets } from '@det/models/internal';
import type { Dataset, LabelledObject, Sample } from '../data/dataset.ts';
import type { VariedObject } from '../geometry/objects.ts';
import type { Geometry, ScoredObject } from '../geometry/overlaps.ts';

/** A detection as a field scores it. */
export interface ScoredValue<Value> {
  box: Box;
  value: Value;
}

/** The options of scoring that belong to one field. */
export interface FieldScoring {
  /** The OKS constant of all keypoints, or of each in order. Default: COCO's for its 17 points, and else 0.05. */
  oksSigmas?: readonly number[];
}

/** How one instance field is learnt and scored. `Value` is what a detection has of it. */
export interface LearntField<Value = unknown> {
  /** Its name in a detection, and that of its figures in `Metrics`. */
  name: Field['name'];
  /** Its name in `learnsFrom`, in a batch's targets and in the options of `scoreDetections`. */
  target: keyof FieldTargets;
  /** Its name in a labelled object. */
  label: keyof LabelledObject;
  /** What messages call it at the start of a sentence and its labels, and their advice where labels have only boxes. */
  words: { title: string; labels: string; remedy: string };
  /** If a network with these settings would learn wrongly from mirrored images: why, and the remedy. */
  mirrorFault?(settings: FieldSettings): string | undefined;
  /** Throws if such a network cannot learn these objects' labels. */
  checkLabels?(settings: FieldSettings, objects: readonly LabelledObject[]): void;
  /** An object's label on the augmented canvas, as it is drawn. */
  move(object: VariedObject, settings: FieldSettings): unknown;
  /** A batch's target: each image's objects, in order, padded to `capacity`. */
  pack(
    images: readonly { objects: readonly VariedObject[] }[],
    capacity: number,
    settings: FieldSettings,
  ): HostTensor;
  /** What puts a network's values in a data set's terms, or a sentence on why they cannot be scored there. */
  translate?(settings: FieldSettings, data: Dataset): { convert(value: Value): Value } | string;
  /** If a detection's value cannot be scored in this image: what it has, and what to give instead. */
  faultOf(value: Value | undefined, image: ImageSize): string | undefined;
  /** An object as it is scored, which may make it a region to ignore. */
  toScored(object: LabelledObject): ScoredObject;
  /** The overlaps of the detections' values with the objects that `toScored` gave. */
  geometry(
    objects: readonly LabelledObject[],
    detections: readonly ScoredValue<Value>[],
    options: FieldScoring,
  ): Geometry;
  /** The most detections of a class in an image that COCO's metric counts, where that is fewer than for boxes. */
  detectionLimit?(samples: readonly Sample[]): number;
  /** Whether COCO's figures for it include `ar50` and `ar75`. */
  hasRecallByThreshold?: boolean;
}
