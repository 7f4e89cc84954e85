/** A box by its top-left and bottom-right corners, in continuous pixels of the upright image. */
export interface Box {
  x1: number;
  y1: number;
  x2: number;
  y2: number;
}
