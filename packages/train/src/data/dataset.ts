import { type Box, DetError, type ImageInput, type Segmentation } from '@det/core';
import type { KeypointLayout } from '@det/models';

/** One labelled point of an object, in pixels of the upright image. */
export interface LabelledKeypoint {
  /** One of the data set's `keypoints.names`. */
  name: string;
  x: number;
  y: number;
  /** As in COCO: 1 for a point that is hidden, and 2 for one that shows. */
  visibility: 1 | 2;
}

/** One ground-truth object. */
export interface LabelledObject {
  /** Index into the data set's `classes`. */
  classId: number;
  /** Continuous pixels of the upright image: inside the image, and of positive size. */
  box: Box;
  /** The box as the label file gives it, present when `box` was clipped. Metrics score against it. */
  unclipped?: Box;
  /** A COCO crowd: a region to ignore rather than an object to find. */
  crowd: boolean;
  /** VOC's `difficult` flag: the VOC metrics neither require the object nor punish finding it. */
  difficult: boolean;
  /** Square pixels: the label file's own figure (COCO gives the mask's area), else the box's. */
  area: number;
  /** Its outline, where the labels have one, in pixels of the upright image. */
  segmentation?: Segmentation;
  /** Those of its points that are labelled, if any is. */
  keypoints?: LabelledKeypoint[];
  /** From 0 to 1, where a model made the label. */
  score?: number;
}

/** One image with its labels. An image with no objects is background. */
export interface Sample {
  /** COCO's image id; in other formats, the image's file name without its extension. */
  id: string | number;
  /** Absolute path of the image. */
  file: string;
  /**
   * Its bytes or pixels, or a function that fetches them, where they are not in a file. `file` is then only its
   * name in messages.
   */
  image?: ImageInput | (() => ImageInput | Promise<ImageInput>);
  /** Size of the upright image, in pixels. */
  width: number;
  height: number;
  objects: LabelledObject[];
  /** For an image that is labelled as a whole: its class. Training then reads none of its boxes. */
  imageClass?: number;
  /** Regions for a detector that takes them, in Selective Search's place: x1, y1, x2, y2 of each, best first. */
  proposals?: Float32Array;
  /** In a merged data set: the classes that this image's own set lacks, whose objects in it have no labels. */
  absentClasses?: readonly string[];
  /** Absolute path of the file that the labels came from. */
  labelFile?: string;
}

/** A sample's image, as `loadImage` and `detect` take it. */
export const imageOf = async ({ image, file }: Pick<Sample, 'image' | 'file'>): Promise<ImageInput> =>
  typeof image === 'function' ? image() : (image ?? file);

/** Something in a data set that was dropped, repaired or decided for the user. */
export interface Problem {
  file: string;
  message: string;
}

export type DatasetFormat = 'coco' | 'voc' | 'yolo' | 'labelme' | 'cvat' | 'label-studio' | 'createml';

export interface Dataset {
  /** `mixed` where data sets of different formats were merged. */
  format: DatasetFormat | 'folders' | 'mixed';
  /** The class names, which every `classId` indexes. */
  classes: string[];
  /** The points of all its classes, joined by name, where any object has one. */
  keypoints?: KeypointLayout;
  /** Samples by split: `train`, `val` and `test`, where they exist. */
  splits: Record<string, Sample[]>;
  problems: Problem[];
  /** True when the labels had no validation split, so that `val` was drawn from the training images. */
  seededSplit?: boolean;
  /** The data set's folder and all its samples as they were read. A resumed run rebuilds its own split from them. */
  loaded?: { root: string; samples: readonly Sample[] };
  /** What the labels hold that det does not read, such as `angles`, with the number of objects that have it. */
  unread?: Readonly<Record<string, number>>;
  /** COCO only: for each label file, the class of each of its category ids. */
  categoryIds?: ReadonlyMap<string, ReadonlyMap<string, number>>;
}

/** The samples of one split, or of every split for `all`. An unknown name is an error that lists the splits. */
export function selectSplit(dataset: Dataset, name: string): Sample[] {
  if (Object.hasOwn(dataset.splits, name)) return dataset.splits[name];
  if (name === 'all') return [...new Set(Object.values(dataset.splits).flat())];
  const names = Object.keys(dataset.splits).join(', ');
  throw new DetError('bad-option', `The data set has no "${name}" split. Choose one of: ${names}, all.`, {
    option: 'split',
  });
}

/** The splits with each sample changed, or left out where `change` gives none. One that is in two splits stays one. */
export function mapSamples(
  dataset: Dataset,
  change: (sample: Sample) => Sample | undefined,
): Dataset['splits'] {
  const changed = new Map(
    Object.values(dataset.splits)
      .flat()
      .map((sample) => [sample, change(sample)]),
  );
  return Object.fromEntries(
    Object.entries(dataset.splits).map(([name, samples]) => [
      name,
      samples.flatMap((sample) => changed.get(sample) ?? []),
    ]),
  );
}
