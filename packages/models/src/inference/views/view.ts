import type { Box, ImageInput, ImageSize, LoadedImage } from '@det/core';
import type { DetectionList } from '../detections.ts';

/** What the network is shown in one pass, as an image of its own. */
export interface View extends LoadedImage {
  /** The part of the original that it shows, in the original's pixels. */
  region: Box;
  /** The same picture at its full size, for Selective Search. */
  source: ImageInput;
}

/** What was found in one view, in the original's pixels, best first. */
export interface ViewDetections extends DetectionList {
  region: Box;
}

/** A way to look at an image: its views, and how what they find becomes one list. */
export interface Survey {
  /** The upright original's size. */
  image: ImageSize;
  /** They are made on demand, so that few exist at a time. */
  views: Iterable<View> | AsyncIterable<View>;
  /** The most detections of one view, which may be `Infinity`. */
  limit: number;
  /** `found` is in the order of `views`. */
  merge(found: ViewDetections[]): DetectionList;
}
