import type { Sample } from '../dataset.ts';
import type { SplitName } from '../split-names.ts';

/** An image with its name in the written data set. */
export interface Entry {
  sample: Sample;
  /** A relative path with forward slashes, with and without its extension. */
  name: string;
  stem: string;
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
  imageFolder(split?: SplitName): string;
  files(parts: readonly Part[], classes: readonly string[], lose: Lose): Iterable<OutputFile>;
}

/** To a hundredth of a pixel, as in COCO's own files. */
export const roundPixels = (value: number): number => Math.round(value * 100) / 100;

export const splitFolder = (folder: string, split?: SplitName): string =>
  split ? `${folder}/${split}` : folder;
