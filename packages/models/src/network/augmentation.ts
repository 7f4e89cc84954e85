/** How training varies its images. A factor of 1, or a chance or an amount of 0, turns one off. */
export interface Augmentation {
  /** The chance that an image is mirrored. Use 0 where left and right matter. */
  flip: number;
  /** The chance that it is mirrored top to bottom, for views from above. */
  flipVertical: number;
  /** The least and the greatest factor on a batch's size, and for how many steps one draw holds. */
  scale: [number, number];
  scaleEvery: number;
  /** The least and the greatest factor on an image within an unchanged frame. Large-scale jitter is [0.1, 2]. */
  zoom: [number, number];
  /** The largest angles, either way, in degrees. */
  rotate: number;
  shear: number;
  /** The largest shift, either way, as a share of the frame's side. */
  translate: number;
  /** How far each edge of the image may move, in or out, as a share of its side. */
  jitter: number;
  /** The chances of SSD's two steps: shrinking the image onto a larger field, and a crop that overlaps an object. */
  zoomOut: number;
  crop: number;
  /** The chance that four images share a frame. */
  mosaic: number;
  /** The chance that a second image or mosaic is blended in. */
  mixup: number;
  /** The share of a run after which mosaic and mixup stop, so that it ends on images like the real ones. */
  mixUntil: number;
  /** An object of which less than this share shows becomes a region to ignore. */
  minVisible: number;
  /** The largest factors, either way. */
  exposure: number;
  contrast: number;
  saturation: number;
  /** The largest shift, as a share of the colour circle. */
  hue: number;
}
