// What an object may have besides its class, score and box. Each field has a line in the types that it needs.
import type { Box, ImageSize, Rle, Segmentation, Tensor } from '@det/core';
import type { KeypointLayout } from './keypoint-layout.ts';

/** One point of a detected object, in pixels of the upright image. */
export interface Keypoint {
  name: string;
  x: number;
  y: number;
  /** From 0 to 1: how sure the model is of the point. */
  score: number;
}

/** The fields as a network predicts them. They are relative to the box, so they follow it from canvas to image. */
export interface FieldOutputs {
  /** [N, K, M, M]: the chance that each cell of a box belongs to its object. */
  masks?: Tensor;
  /** [N, K, P, 3]: each point's x and y as shares of its box's sides, which may pass 0 and 1, and its score. */
  keypoints?: Tensor;
}

/** The fields as a network's loss reads them, for those that it `learnsFrom`. */
export interface FieldTargets {
  /** The objects' masks, which `maskTargets` reads. */
  masks?: Tensor;
  /** [N, G, P, 3]: x and y in pixels of the canvas, then 0 for unlabelled or outside the picture, 1 for hidden or 2 for visible. */
  keypoints?: Tensor;
}

/** The fields as a detection has them. */
export interface FieldValues {
  /** From a model with masks: the object's pixels in the upright image. */
  mask?: Rle;
  /** From a model with keypoints: every point of `detector.keypoints`, in its order. */
  keypoints?: Keypoint[];
}

/** The fields as they are drawn, from a detection or a label. */
export interface DrawnFields {
  mask?: Segmentation;
  /** Points that score under 0.5 are not drawn. */
  keypoints?: Keypoint[];
}

/** How a network's outputs are to be read. An exported file has these in its metadata. */
export interface FieldSettings {
  /** Whether masks are pasted on whole pixels, as torchvision's are: the `snapped` of `pasteMask`. */
  snapsMasks?: boolean;
  keypoints?: KeypointLayout;
}

/** One detection's part of an output: its shape is the output's without [N, K]. */
export interface FieldRow {
  data: Float32Array;
  shape: readonly number[];
}

/** What a field draws one object with. */
export interface Brush {
  image: ImageSize;
  /** Lays the object's colour over a box of whole pixels, with an opacity in 256ths. */
  fill(box: Box, opacity: number): void;
  /** In the object's colour. */
  line(from: Place, to: Place): void;
  /** In a colour of its own, which its `number` picks. */
  dot(at: Place, number: number): void;
}

type Place = Pick<Keypoint, 'x' | 'y'>;

/** The drawing options that fields read. */
export interface FieldStyle {
  skeleton?: KeypointLayout['skeleton'];
}

/** How one field of a detection is made, merged, compared and drawn. */
export interface Field<Value = unknown> {
  name: keyof FieldValues;
  output: keyof FieldOutputs;
  /** Why a network's rows cannot be mirrored, if they cannot. */
  mirrorFault?(settings: FieldSettings): string | undefined;
  /** A row from a mirrored image, as it would be in the image itself. */
  mirror(row: FieldRow, settings: FieldSettings): FieldRow;
  /** `box` is in pixels of `image`. */
  decode(row: FieldRow, box: Box, image: ImageSize, settings: FieldSettings): Value;
  /** One object's value from the pieces that tiles cut it into, best first. */
  merge(pieces: Value[]): Value;
  /** Whether two values differ by no more than float32's rounding would cause. */
  isSame(a: Value, b: Value): boolean;
  draw(value: Value, brush: Brush, style: FieldStyle): void;
}
