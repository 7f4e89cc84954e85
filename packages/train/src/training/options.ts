import { functionSchema } from '@det/core';
import { z } from 'zod';
import { augmentationSchema } from '../batches/augmentation.ts';
import type { Dataset } from '../data/dataset.ts';
import type { Figures } from '../metrics/metrics.ts';
import { type OptimiserName, optimisers } from './optimisers.ts';

/** One validation: a line of metrics.jsonl. */
export interface Validation {
  step: number;
  /** Passes over the training images so far. It may be fractional. */
  epoch: number;
  /** The time spent on the run, over all its resumptions. */
  seconds: number;
  learningRate: number;
  /** Each term's mean since the last validation. */
  losses: Record<string, number>;
  /** COCO's figures on the validation split. */
  box: Figures;
}

export type TrainEvent =
  | {
      type: 'step';
      /** How many steps are done. */
      step: number;
      /** Undefined while a timed run is still measuring its speed. */
      steps: number | undefined;
      epoch: number;
      /** The sum of `losses`. */
      loss: number;
      losses: Record<string, number>;
      secondsLeft: number;
    }
  | ({ type: 'validation'; isBest: boolean } & Validation)
  | { type: 'warning'; message: string };

/** The options that decide a run's course. A run stores them, and a resumed one takes them from there. */
export const recipeSchema = z.object({
  /** Passes over the training images. Without it or `minutes`, 12. */
  epochs: z.int().min(1).optional(),
  /** In the place of `epochs`: the run measures its speed, and picks a step count that fits this time. */
  minutes: z.number().positive().optional(),
  batch: z.int().min(1).max(4096).default(4),
  seed: z.int().default(0),
  optimiser: z.enum(Object.keys(optimisers) as OptimiserName[]).default('adamw'),
  /** The peak, after the warm-up. The defaults of these two depend on the optimiser. */
  learningRate: z.number().positive().optional(),
  weightDecay: z.number().min(0).optional(),
  /** Replaces parts of the model's own augmentation. */
  augmentation: augmentationSchema.optional(),
});

export type Recipe = z.output<typeof recipeSchema>;

export const trainSchema = recipeSchema.extend({
  /** The run's folder. */
  out: z.string().min(1),
  /** Images from `loadClassFolders` to train on beside the boxed ones. YOLO9000 learns their classes from them. */
  imageLabelled: z
    .custom<Dataset>((value) => (value as Dataset)?.format === 'folders', 'class folders')
    .optional(),
  /** Goes on with the run in `out`, from its last checkpoint. */
  resume: z.boolean().default(false),
  /** Aborting saves the last checkpoint, and rejects with the signal's reason. */
  signal: z.instanceof(AbortSignal).optional(),
  /** Without it, warnings go to `process.emitWarning`. */
  onProgress: functionSchema<(event: TrainEvent) => void>().optional(),
});

export type TrainOptions = z.input<typeof trainSchema>;
