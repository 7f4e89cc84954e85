import type { Box, EngineOptions, ImageInput, ImageSize } from '@det/core';
import type { Network } from './network.ts';
import type { Preprocessing } from './preprocessing.ts';

/** A training image, with its objects in its own pixels and in the detector's classes. */
export interface StageSample extends ImageSize {
  file: string;
  objects: readonly { box: Box; classId: number; crowd: boolean }[];
  /** The user's own, as x1, y1, x2, y2 of each. */
  proposals?: Float32Array;
}

/** The members of a `Detector` that a stage may use. */
export interface StageDetector {
  readonly name: string;
  readonly classes: readonly string[];
  readonly network: Network;
  readonly preprocessing: Preprocessing;
  readonly engine: EngineOptions;
  propose(input: ImageInput): Promise<Float32Array>;
}

export interface StageContext {
  /** The detector whose network declared the stage. */
  detector: StageDetector;
  samples: readonly StageSample[];
  /** A sample's image, which need not be a file. */
  imageOf(sample: StageSample): Promise<ImageInput>;
  /** A folder that a run's stages share. It outlasts an interruption, and is removed when the last has ended. */
  cache: string;
  seed: number;
  /** Says how far the stage is with `activity`. It throws when the run has been stopped. */
  report(activity: string, done: number, total: number): void;
}

/**
 * A part of training that is not gradient descent. One that is interrupted runs again from its start. A network
 * without trainable variables is trained by its stages alone.
 */
export interface Stage {
  name: string;
  /** Roughly what it costs for each training image, in detections of one image. A timed run leaves room for that. */
  cost: number;
  /** Sets some of the network's variables. */
  fit(context: StageContext): Promise<void>;
}
