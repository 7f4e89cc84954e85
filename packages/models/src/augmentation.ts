/** How training varies its images. A factor of 1, or a chance of 0, turns one off. */
export interface Augmentation {
  /** The chance that an image is mirrored. Use 0 where left and right matter. */
  flip: number;
  /** The least and the greatest factor on a batch's size, and for how many steps one draw holds. */
  scale: [number, number];
  scaleEvery: number;
  /** How far each edge of the image may move, in or out, as a share of its side. */
  jitter: number;
  /** The chances of SSD's two steps: shrinking the image onto a larger field, and a crop that overlaps an object. */
  zoomOut: number;
  crop: number;
  /** The largest factors, either way. */
  exposure: number;
  contrast: number;
  saturation: number;
  /** The largest shift, as a share of the colour circle. */
  hue: number;
}
