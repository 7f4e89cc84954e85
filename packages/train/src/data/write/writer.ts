import {
  type Box,
  type ImageSize,
  isRle,
  maskArea,
  maskBox,
  type Rle,
  rasterise,
  type Segmentation,
} from '@det/core';
import type { KeypointLayout } from '@det/models';
import type { LabelledObject, Sample } from '../dataset.ts';
import type { SplitName } from '../split-names.ts';

/** An image with its name in the written data set. */
export interface Entry {
  sample: Sample;
  /** A relative path with forward slashes, with and without its extension. */
  name: string;
  stem: string;
  /** `name` after the name of the folder that the images lie in, whether they are copied or not. */
  path: string;
}

export interface Part {
  /** Absent for images that are in no split. */
  split?: SplitName;
  entries: Entry[];
}

/** A path under the output folder, and its contents. */
export type OutputFile = [path: string, contents: string | Uint8Array | Iterable<string>];

/** Counts one more object, class or image that the format cannot hold as it is. */
export type Lose = (what: string, unit?: 'object' | 'class' | 'image') => void;

export interface LabelWriter {
  /** Whether labels find their image by its name without the extension. */
  pairsByStem: boolean;
  /** Whether all splits keep their images in one folder. */
  sharesFolder: boolean;
  holdsKeypoints?: boolean;
  imageFolder(split?: SplitName): string;
  files(
    parts: readonly Part[],
    classes: readonly string[],
    lose: Lose,
    layout?: KeypointLayout,
  ): Iterable<OutputFile>;
}

/** To a hundredth of a pixel, as in COCO's own files. */
export const roundPixels = (value: number): number => Math.round(value * 100) / 100;

/** Pixels. A mask's bounds are whole pixels, so they differ this much from a tight box. */
const QUIET_SHIFT = 1;

/** Whether an outline's bounds would be another box than its object's own. */
export function movesBox(outline: Segmentation, box: Box): boolean {
  const bounds = maskBox(outline);
  return (['x1', 'y1', 'x2', 'y2'] as const).some((side) => Math.abs(bounds[side] - box[side]) > QUIET_SHIFT);
}

/** An object's outline as one shape of a labelling tool: a polygon's corners as [x, y], or else a painted mask. */
export function outlineOf(
  { box, segmentation }: LabelledObject,
  size: ImageSize,
  lose: Lose,
): number[][] | Rle | undefined {
  if (!segmentation) return undefined;
  const shape =
    isRle(segmentation) || segmentation.length === 1 ? segmentation : rasterise(segmentation, size);
  if (isRle(shape) && maskArea(shape) === 0) return undefined;
  if (movesBox(shape, box))
    lose("a labelling tool's outline has no box of its own, so the box becomes its bounds");
  if (isRle(shape)) return shape;
  const [corners] = shape;
  return Array.from({ length: corners.length / 2 }, (_, at) => [corners[2 * at], corners[2 * at + 1]]);
}

export const splitFolder = (folder: string, split?: SplitName): string =>
  split ? `${folder}/${split}` : folder;
