import { z } from 'zod';
import { nmsSchema } from '../../parts/postprocess.ts';

export const schema = z.object({
  /** The factor from one size of window to the next. */
  scaleFactor: z.number().min(1.01).max(4).default(1.1),
  /**
   * The narrowest window, in pixels of the resized image. Without it, OpenCV's cascades start at their window's own
   * size, and det's at four fifths of the size of their smallest training objects.
   */
  minSize: z.number().min(0).optional(),
  /** The widest window, in pixels of the resized image. */
  maxSize: z.number().positive().optional(),
  /** A window is tried only if its grey levels have a standard deviation above this. OpenCV's cascades have 10. */
  minDeviation: z.number().min(0).default(2),
  /** The IoU above which the weaker of two merged boxes is dropped. OpenCV's cascades drop none. */
  nms: nmsSchema.default(0.3),
  /** The most stages. */
  stages: z.int().min(1).max(1000).default(20),
  /** The most stumps in all the stages. */
  nodes: z.int().min(1).max(100_000).default(500),
  /** Training gives the window the objects' usual shape, and the area of a square of this side. */
  window: z.int().min(12).max(48).default(24),
  /** How many windows of objects a stage learns from. */
  positives: z.int().min(10).max(20_000).default(2000),
  /** How many windows of background a stage learns from. */
  negatives: z.int().min(10).max(20_000).default(2000),
  /** How many random features a stage chooses from, 500 for each stump. */
  features: z.int().min(10).max(20_000).default(2000),
  /** Whether a quarter of the features are turned by 45°. */
  tilted: z.boolean().default(true),
  /** Whether objects are also learnt mirrored. */
  mirror: z.boolean().default(true),
  /** The share of the objects' windows that a stage keeps. */
  hitRate: z.number().min(0.5).max(1).default(0.99),
  /** A stage grows until it passes only this share of the background's windows. */
  falseAlarmRate: z.number().gt(0).lt(1).default(0.3),
});

export type ViolaJonesOptions = z.input<typeof schema>;
export type ViolaJonesConfig = z.output<typeof schema>;
