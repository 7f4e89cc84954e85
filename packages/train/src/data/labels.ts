import type { Box, Segmentation } from '@det/core';
import type { Dataset, Problem } from './dataset.ts';
import type { SplitName } from './split-names.ts';
import type { Survey } from './survey.ts';

/** An object as its label file states it, before any cleaning. */
export interface StatedObject {
  classId: number;
  box: Box;
  /** Where it stands in its file: a line, an ordinal or an id, as `LabelFormat.position` says. */
  position: number | string;
  crowd?: boolean;
  difficult?: boolean;
  area?: number;
  /** In the same units as `box`. */
  segmentation?: Segmentation;
}

export interface StatedImage {
  id: string | number;
  /** The image, or where it was expected when `missing`. */
  file: string;
  missing?: boolean;
  labelFile?: string;
  /** Empty when the labels do not say. */
  splits: readonly SplitName[];
  /** Pixels; 0 or absent when the labels do not say. */
  width?: number;
  height?: number;
  objects: StatedObject[];
}

export interface Labels extends Pick<Dataset, 'classes' | 'categoryIds'> {
  images: StatedImage[];
}

/** A reader. It only transcribes: sizes, cleaning and splitting are the same for every format. */
export interface LabelFormat {
  /** What it looks for, to tell a user whose labels were not found. */
  description: string;
  /** The word for a `StatedObject`'s position. */
  position: string;
  /** Whether boxes are in pixels or in fractions of the image's sides. */
  units: 'pixels' | 'fractions';
  recognises(survey: Survey): Promise<boolean>;
  read(survey: Survey, problems: Problem[]): Promise<Labels>;
}
