/** How training varies its images. A factor of 1, or a chance or an amount of 0, turns one off. */
export interface Augmentation {
  /** The chance that an image is mirrored, 0.5 by default. Use 0 where left and right matter. */
  flip: number;
  /** The chance that it is mirrored top to bottom, for views from above. By default 0. */
  flipVertical: number;
  /**
   * The least and the greatest factor on a batch's size, [0.8, 1.2] by default. A model of fixed size keeps its
   * size.
   */
  scale: [number, number];
  /** For how many batches one size holds. By default 1. */
  scaleEvery: number;
  /**
   * The least and the greatest factor on an image within its frame, [1, 1] by default. Large-scale jitter is [0.1,
   * 2].
   */
  zoom: [number, number];
  /** The largest turn, either way, in degrees. By default 0. */
  rotate: number;
  /** The largest slant, either way, in degrees. By default 0. */
  shear: number;
  /** The largest shift, either way, as a share of the frame's side. By default 0. */
  translate: number;
  /** How far each edge of the image may move, in or out, as a share of its side. By default 0. */
  jitter: number;
  /** The chance of shrinking the image up to four times, onto a plain field. By default 0. */
  zoomOut: number;
  /** The chance of SSD's crop, which holds the centre of some object. By default 0. */
  crop: number;
  /** The chance that four images share a frame. By default 0. */
  mosaic: number;
  /** The chance that a second image or mosaic is blended in, with a weight of 0.4 to 0.6. By default 0. */
  mixup: number;
  /**
   * The share of a run after which mosaic and mixup stop, so that it ends on images like the real ones. By default
   * 0.9.
   */
  mixUntil: number;
  /** An object of which less than this share shows becomes a region to ignore. By default 0.5. */
  minVisible: number;
  /** The largest factor on brightness, either way. By default 1. */
  exposure: number;
  /** The largest factor on contrast, either way. By default 1. */
  contrast: number;
  /** The largest factor on saturation, either way. By default 1. */
  saturation: number;
  /** The largest shift of hue, as a share of the colour circle. By default 0. */
  hue: number;
}
