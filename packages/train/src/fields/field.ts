import type { HostTensor, ImageSize } from '@det/core';
import type { Field, FieldTargets } from '@det/models/internal';
import type { LabelledObject } from '../data/dataset.ts';
import type { VariedObject } from '../geometry/objects.ts';
import type { Geometry } from '../geometry/overlaps.ts';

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
  /** An object's label on the augmented canvas, as it is drawn. */
  move(object: VariedObject): unknown;
  /** A batch's target: each image's objects, in order, padded to `capacity`. */
  pack(images: readonly { objects: readonly VariedObject[] }[], capacity: number): HostTensor;
  /** If a detection's value cannot be scored in this image: what it has, and what to give instead. */
  faultOf(value: Value | undefined, image: ImageSize): string | undefined;
  /** An object as it is scored, which may make it a region to ignore. */
  toScored(object: LabelledObject): LabelledObject;
  /** The overlaps of the detections' values with the objects that `toScored` gave. */
  geometry(objects: readonly LabelledObject[], values: readonly Value[]): Geometry;
}
