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
  /** How many images pass through the network together, on each rank. */
  batch: z.int().min(1).max(4096).default(trainDefaults.batch),
  /** How many batches' gradients make one step. Memory and batch norm follow `batch` alone. */
  accumulate: z.int().min(1).max(1024).default(trainDefaults.accumulate),
  /** Decides the order of the images and every random choice. */
  seed: z.int().default(trainDefaults.seed),
  /** Among several ranks, batch norm takes its statistics from the images of all. */
  syncNorm: z.boolean().optional(),
  /**
   * Some models default to Muon. 'adamw' has a β₂ of 0.999. 'muon' takes orthogonal steps for each block of up to
   * 128 filters, and AdamW's for biases, norms and matrices with a side under 16. 'sgd' has momentum. 'lars' scales
   * each filter's gradient by 0.02 ‖w‖ / (‖g‖ + decay ‖w‖), and takes SGD's steps for biases and norms.
   */
  optimiser: z.enum(choices.optimiser).default(trainDefaults.optimiser),
  /**
   * By default the model's own, or 0.05 for AdamW and Muon, and 0.0001 for SGD and LARS. Biases and norms take
   * none.
   */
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
  /**
   * How the rate moves. Some models default to 'trapezoid'. '1cycle' is PyTorch's `OneCycleLR`: up from a 25th for
   * 30% of the steps, then down to almost 0, while momentum goes from 0.95 to 0.85 and back. The others keep a
   * momentum of 0.9, and warm up for a tenth of the steps, 500 at most. Then 'cosine' falls to a hundredth, 'step'
   * to a tenth after 2/3 of the steps and a hundredth after 8/9, and 'trapezoid' in a straight line to 0 from 40%
   * of the steps.
   */
  schedule: z.enum(choices.schedule).default(trainDefaults.schedule),
  /**
   * The schedule's peak. With n images in a step (`batch` × `accumulate` × the ranks), the default is 0.0002 √n for
   * AdamW, 0.0005 √n for Muon, 0.00125 n for SGD and 0.01 √n for LARS, times the model's `rateShare`.
   */
  learningRate: z.number().positive().optional(),
  /** The decay of a moving average of the weights, which is then what is validated and kept. 0 keeps none. By default, the network's. */
  ema: z.number().min(0).lt(1).default(0),
  /** Gradient descent ends after this many validations in a row without a higher AP. */
  patience: z.int().min(1).optional(),
  /**
   * Epochs between validations. By default 1, and in a timed run as few as its time allows. Every run ends with
   * one.
   */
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
  /** The run's folder. Without `resume`, one that holds an earlier run's work is refused. */
  out: z.string().min(1),
  /** Goes on with the run in `out`, from its last checkpoint. */
  resume: z.boolean().default(false),
  /** False leaves the photos out of report.html. A resumed run keeps the choice. */
  reportPhotos: z.boolean().optional(),
});

export type TrainOptions = z.input<typeof trainSchema>;
