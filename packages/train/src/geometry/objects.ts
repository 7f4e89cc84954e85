import { type Box, isRle, maskPolygons, type Polygons } from '@det/core';
import type { LabelledObject, Sample } from '../data/dataset.ts';
import type { Transform } from './transform.ts';

/** An object as one step sees it. */
export interface VariedObject {
  /** Around the part that shows, in pixels of the canvas. */
  box: Box;
  classId: number;
  /** A region to ignore: a crowd, or an object of which too little shows. */
  crowd: boolean;
  source: LabelledObject;
  sample: Sample;
  /** From the sample's pixels to the canvas's. */
  transform: Transform;
  /** The part of the canvas in which the sample shows. */
  cell: Box;
}

/** An object's outline in its sample's pixels: none where it has only a box. */
export const polygonsOf = ({ segmentation = [] }: LabelledObject): Polygons =>
  isRle(segmentation) ? maskPolygons(segmentation) : segmentation;
