import { stat } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import { DetError, readSafetensorsMetadata } from '@det/core';
import { readFailure } from '@det/core/internal';
import { type Detector, loadDetector } from '@det/models';
import { type Description, isQuantizedCheckpoint } from '@det/models/internal';
import { fieldsOf } from '../fields/fields.ts';
import { bestOf } from '../history/best.ts';
import type { Validation } from '../history/events.ts';
import type { Recipe } from '../training/options.ts';
import { progressOf, type RunProgress, readRun, readStoredHeader, type StoredRun } from './run.ts';

/** The run that a checkpoint comes from. */
export interface TrainingFacts extends RunProgress {
  /** How many images it trained on, and its options. Both are stored in the last checkpoint. */
  images?: number;
  recipe?: Recipe;
  /** The validation that chose best.safetensors. */
  best?: Validation;
}

export interface CheckpointFacts extends Description {
  file: string;
  bytes: number;
  isQuantized: boolean;
  /** Whether it holds a run's state, so that training can resume from it. */
  isResumable: boolean;
  /** How many numbers the network holds, with its norms' statistics. Absent for a composed detector. */
  parameters?: number;
  /** What a detection has besides its class and score, such as `box` and `mask`. Absent for a composed detector. */
  outputs?: string[];
  /** For a run's last checkpoint, and for a best.safetensors that still lies in its run's folder. */
  training?: TrainingFacts;
}

function networkFacts({ network, description, threshold, licence }: Detector) {
  const sizes = [...network.variables().values()].map(({ shape }) => shape.reduce((a, b) => a * b, 1));
  return {
    ...description,
    threshold,
    licence,
    parameters: sizes.reduce((sum, size) => sum + size, 0),
    outputs: ['box', ...fieldsOf(network).map(({ name }) => name)],
  };
}

/** `loadDetector` would ask for an option that describing does not have. */
const loadAlone = (file: string): Promise<Detector> =>
  loadDetector(file, { device: 'cpu' }).catch((cause: unknown) => {
    if (!(cause instanceof DetError && cause.option === 'weights')) throw cause;
    const message = `${file} is only a part of a model. Name a file that has both a network and its weights, such as a checkpoint.`;
    throw new DetError('bad-file', message, { cause });
  });

function trainingFacts(run: StoredRun): TrainingFacts | undefined {
  const { state, validations } = run;
  if (!state && validations.length === 0) return undefined;
  const best = bestOf(validations);
  return { ...progressOf(run), images: state?.data.train.images, recipe: state?.recipe, best };
}

/** The run around a best checkpoint, unless the folder's other files are damaged or of another model. */
async function runAround(file: string, own: Description): Promise<StoredRun | undefined> {
  if (basename(file) !== 'best.safetensors') return undefined;
  const run = await readRun(dirname(file)).catch(() => undefined);
  const identity = (one?: Description): string =>
    JSON.stringify([one?.model, one?.classes, one?.preprocessing]);
  return identity(run?.description) === identity(own) ? run : undefined;
}

/**
 * Says what a model's file holds: one of det's checkpoints, or another file that `loadDetector` takes by itself. It loads the
 * weights, so a damaged file is an error, but runs nothing.
 *
 * @example
 * const { model, classes, threshold, training } = await describeCheckpoint('runs/pets/best.safetensors');
 */
export async function describeCheckpoint(file: string): Promise<CheckpointFacts> {
  const found = await stat(file).catch((cause: unknown) => Promise.reject(readFailure(file, cause)));
  if (found.isDirectory())
    throw new DetError(
      'bad-file',
      `${file} is a folder. Name a checkpoint, such as a run's best.safetensors.`,
    );
  // For any other file, `loadDetector` reports what is wrong with it.
  const metadata = await readSafetensorsMetadata(file).catch(() => undefined);
  const header = metadata?.det ? await readStoredHeader(file) : undefined;
  // Only its author's program can build a composed detector.
  const facts =
    header?.description.model === 'custom' ? header.description : networkFacts(await loadAlone(file));
  const state = header?.state;
  const run = state
    ? { state, validations: state.validations }
    : header && (await runAround(file, header.description));
  return {
    file,
    bytes: found.size,
    ...facts,
    isQuantized: await isQuantizedCheckpoint(file),
    isResumable: Boolean(state),
    training: run && trainingFacts(run),
  };
}
