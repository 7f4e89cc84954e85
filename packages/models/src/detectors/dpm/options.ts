import { z } from 'zod';
import type { Task } from '../../network/network.ts';
import { backboneOptions } from '../../parts/backbones/backbones.ts';
import { hardNegativeOptions } from '../../parts/hard-negatives.ts';
import { nmsSchema } from '../../parts/postprocess.ts';
import { fitAspectRatios, maxRatio } from './components.ts';

/** A root's cell on the pyramid's first level, in pixels. */
export const rootStride = 8;

const iou = z.number().gt(0).max(1);

const sharedOptions = (
  task: Task,
  own: { rootSide: number; partSide: number; reach: number; levels: number },
) => ({
  negativeRatio: hardNegativeOptions.negativeRatio.unwrap().default(10),
  minNegatives: hardNegativeOptions.minNegatives.unwrap().default(10),
  /**
   * Each component's height over its width. By default, the medians of three equal groups of the boxes in
   * `samples`, where those are given.
   */
  aspectRatios: z
    .array(
      z
        .number()
        .min(1 / maxRatio)
        .max(maxRatio),
    )
    .min(1)
    .max(8)
    .default(() => fitAspectRatios(task.samples)),
  /** The square root of a root filter's area, in cells of 8 pixels. It finds objects from about that size up. */
  rootSide: z.number().min(2).max(16).default(own.rootSide),
  /** How many parts a component has. */
  parts: z.int().min(1).max(16).default(6),
  /** A part's side, in cells of 4 pixels. */
  partSide: z.int().min(1).max(8).default(own.partSide),
  /** The most cells that a part moves along an axis. */
  reach: z.int().min(0).max(8).default(own.reach),
  /** The pyramid's sizes for each halving of the image. It ends where a root covers the image. */
  levelsPerOctave: z.int().min(1).max(10).default(own.levels),
  /**
   * An object's positive is its best-scoring window from this IoU up. An object with no such window takes the
   * closest.
   */
  positiveIou: iou.default(0.7),
  /** From this IoU up, a window is no negative for the object's class. No window that may be a positive is. */
  negativeIou: iou.default(0.4),
  /** The default of `detect`'s `nms`. */
  nms: nmsSchema.default(0.4),
});

export const hogSchema = (task: Task) =>
  z.object(sharedOptions(task, { rootSide: 5, partSide: 4, reach: 4, levels: 3 }));

export const backboneSchema = (task: Task) =>
  z.object({
    ...backboneOptions(task),
    ...sharedOptions(task, { rootSide: 4, partSide: 3, reach: 2, levels: 2 }),
    /** The values of a cell, to which the backbone's maps are narrowed. */
    channels: z.int().min(1).max(512).default(32),
  });

export type DpmConfig = z.output<ReturnType<typeof hogSchema>>;
export type HogDpmOptions = z.input<ReturnType<typeof hogSchema>>;
export type DpmOptions = z.input<ReturnType<typeof backboneSchema>>;
