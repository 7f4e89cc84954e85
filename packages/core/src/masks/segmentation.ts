/** A mask over a whole image, in the form of COCO's files. */
export interface Rle {
  /** The image's height, then its width. */
  size: [number, number];
  /** The lengths of its runs of zeros and ones, down each column, in COCO's compressed text. */
  counts: string;
}

/** An outline in parts, each x, y, x, y… in continuous pixels. */
export type Polygons = readonly ArrayLike<number>[];

export type Segmentation = Rle | Polygons;

export const isRle = (segmentation: Segmentation): segmentation is Rle => 'counts' in segmentation;
