import { functionSchema } from '@det/core/internal';
import type { Detector } from '@det/models';
import { z } from 'zod';
import { augmentationSchema } from '../batches/augmentation.ts';
import type { Dataset } from '../data/dataset.ts';
import { choices, trainDefaults } from '../defaults.ts';
import type { TrainEvent } from '../history/events.ts';
import { optimisers } from './optimisers.ts';

/** The options that decide what one step does. */
export const stepSchema = z.object({
  /** Images a batch, on each rank. */
  batch: z.int().min(1).max(4096).default(trainDefaults.batch),
  /** How many batches' gradients make one step. Memory follows `batch` alone. */
  accumulate: z.int().min(1).max(1024).default(trainDefaults.accumulate),
  seed: z.int().default(trainDefaults.seed),
  /** Among several ranks, batch norm takes its statistics from the images of all. */
  syncNorm: z.boolean().optional(),
  optimiser: z.enum(choices.optimiser).default(trainDefaults.optimiser),
  /** The default depends on the optimiser. */
  weightDecay: z.number().min(0).optional(),
  /** Gradients are scaled down to this norm. 0 leaves them as they are. */
  clip: z.number().min(0).default(trainDefaults.clip),
  /** Replaces parts of the model's own augmentation. */
  augmentation: augmentationSchema.optional(),
});

export type StepOptions = z.output<typeof stepSchema>;

/** The options that decide a run's course. A run stores them, and a resumed one takes them from there. */
export const recipeSchema = stepSchema.extend({
  /** Passes over the training images. Without it or `minutes`, 12, or as many as make 800 steps. */
  epochs: z.int().min(1).optional(),
  /** In the place of `epochs`: the run measures its speed, and picks a step count that fits this time. */
  minutes: z.number().positive().optional(),
  schedule: z.enum(choices.schedule).default(trainDefaults.schedule),
  /** The schedule's peak. The default depends on the optimiser, and on the images in a step. */
  learningRate: z.number().positive().optional(),
  /** The decay of a moving average of the weights, which is then what is validated and kept. 0 keeps none. By default, the network's. */
  ema: z.number().min(0).lt(1).default(0),
  /** Gradient descent ends after this many validations in a row without a higher AP. */
  patience: z.int().min(1).optional(),
  /** Epochs between validations. By default 1, and in a timed run as few as its time allows. */
  validateEvery: z.int().min(1).optional(),
  /** Validates on a fixed sample of this many images. By default on all, where a timed run has time for them. */
  validationImages: z.int().min(1).optional(),
  /** Trains on the images of every split. Nothing is left to validate on, so the last weights are the best. */
  trainOnAll: z.boolean().optional(),
  /** The model first labels the training images with the classes that it has learnt and they lack, so as to keep those. */
  keepClasses: z.boolean().optional(),
});

export type Recipe = z.output<typeof recipeSchema>;

/** The peak learning rate of a model where none is given, for a run on this many `ranks`. */
export const defaultRate = (
  { network: { rateShare = 1 } }: Detector,
  { optimiser, batch, accumulate }: Pick<Recipe, 'optimiser' | 'batch' | 'accumulate'>,
  ranks = 1,
): number => rateShare * optimisers[optimiser].learningRate(batch * ranks * accumulate);

/** What a caller gives any task that trains, besides its recipe. */
export const callerShape = {
  /** Images from `loadClassFolders` to train on beside the boxed ones. YOLO9000 learns their classes from them. */
  imageLabelled: z
    .custom<Dataset>((value) => (value as Dataset)?.format === 'folders', 'class folders')
    .optional(),
  /** Leaves out the images that cannot be read, each with a warning. Without it, they are an error. */
  skipUnreadable: z.boolean().default(false),
  /** Aborting rejects with the signal's reason. `train` saves the last checkpoint first. */
  signal: z.instanceof(AbortSignal).optional(),
  /** Without it, warnings go to `process.emitWarning`. Among several ranks, only rank 0's is called. */
  onProgress: functionSchema<(event: TrainEvent) => void>().optional(),
};

export const trainSchema = recipeSchema.extend({
  ...callerShape,
  /** The run's folder. */
  out: z.string().min(1),
  /** Goes on with the run in `out`, from its last checkpoint. */
  resume: z.boolean().default(false),
});

export type TrainOptions = z.input<typeof trainSchema>;
