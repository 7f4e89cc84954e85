import type { Box, Segmentation } from '@det/core';
import type { Dataset, LabelledKeypoint, Problem, Sample } from '../dataset.ts';
import { mapFiles } from '../files.ts';
import { errorProblem } from '../problems.ts';
import type { SplitName } from '../split-names.ts';
import type { Survey } from './survey.ts';

/** A box may reach a little past the edge, but a value above this is in pixels or percent. */
export const LARGEST_FRACTION = 2;

/** What labels may hold that det does not read. */
export type Extra = 'scores' | 'track ids' | 'angles' | 'attributes';

/** An object as its label file states it, before any cleaning. */
export interface StatedObject {
  classId: number;
  box: Box;
  /** Where it stands in its file: a line, an ordinal or an id, as `LabelFormat.position` says. */
  position: number | string;
  crowd?: boolean;
  /** A region to ignore, whatever the `crowds` option says. */
  ignore?: boolean;
  difficult?: boolean;
  area?: number;
  /** In the same units as `box`. */
  segmentation?: Segmentation;
  keypoints?: LabelledKeypoint[];
  /** Whether det made the box, around points that had none. */
  isBoxMade?: boolean;
  extras?: readonly Extra[];
}

export interface StatedImage {
  id: string | number;
  /** The image, or where it was expected when `missing`. */
  file: string;
  missing?: boolean;
  /** Fetches a picture that the label file holds, in the place of `file`. */
  image?: Sample['image'];
  labelFile?: string;
  /** Empty when the labels do not say. */
  splits: readonly SplitName[];
  /** Pixels; 0 or absent when the labels do not say. */
  width?: number;
  height?: number;
  objects: StatedObject[];
}

export interface Labels extends Pick<Dataset, 'classes' | 'categoryIds' | 'keypoints'> {
  images: StatedImage[];
}

/** What reading has turned up so far. */
export interface Findings {
  problems: Problem[];
  /** Label files that cannot be read without a guess. */
  errors: Problem[];
}

export interface ReadOptions {
  /**
   * What the annotations that are marked as crowds are: single `objects`, or `regions` to ignore. By default they are
   * regions, except for the painted masks of CVAT's COCO export.
   */
  crowds?: 'objects' | 'regions';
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
  read(survey: Survey, findings: Findings, options: ReadOptions): Promise<Labels>;
}

/** Reads label files, and keeps the findings in their order. One that throws is noted, and spares the others. */
export async function readEach<Result>(
  files: readonly string[],
  findings: Findings,
  read: (file: string, problems: Problem[], index: number) => Promise<Result>,
): Promise<Result[]> {
  const outcomes = await mapFiles(files, async (file, index) => {
    const problems: Problem[] = [];
    try {
      return { result: await read(file, problems, index), problems };
    } catch (error) {
      return { error: errorProblem(file, error) };
    }
  });
  const results: Result[] = [];
  for (const outcome of outcomes) {
    if (outcome.error) findings.errors.push(outcome.error);
    else results.push(outcome.result);
    for (const problem of outcome.problems ?? []) findings.problems.push(problem);
  }
  return results;
}
