export type { Polygons, Rle, Segmentation } from './segmentation.ts';
