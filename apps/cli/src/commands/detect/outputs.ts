import type { VideoStyle } from '@det/models';
import type { Cropper } from './crops.ts';
import type { AddRows } from './table.ts';

/** Where the results of images and videos go. */
export interface Outputs {
  json?: boolean;
  /** For those that have a drawing. */
  style?: VideoStyle;
  cropper?: Cropper;
  addRows?: AddRows;
}
