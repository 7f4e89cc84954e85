import {
  DetError,
  parseOptions,
  readSafetensorsMetadata,
  readTensors,
  type Variable,
  writeSafetensors,
} from '@det/core';
import { type Rounding, roundingOf, type WritableTensor } from '@det/core/internal';
import { advice } from '@det/core/wording';
import { z } from 'zod';
import { preprocessingSchema } from '../network/preprocessing.ts';
import { readWeights, type WeightFile } from './assign.ts';
import { restoreRounded, storeRounded } from './rounded.ts';

/** A checkpoint has the lowest version that can hold it, so that earlier releases open all that they can. */
const formatVersions = { float: 1, quantized: 2 };

export const classesSchema = z
  .array(z.string())
  .min(1)
  .refine((names) => new Set(names).size === names.length, 'names that differ');

const descriptionSchema = z.object({
  /** The name of a built-in model, 'darknet' for a cfg's, or 'custom'. */
  model: z.string(),
  config: z.record(z.string(), z.unknown()),
  /** The class names, which every `classId` indexes. */
  classes: classesSchema,
  /** How an image is resized and normalised. */
  preprocessing: preprocessingSchema,
  /** The default of `detect`. */
  threshold: z.number().min(0).max(1).optional(),
  /** That of the weights that it started from, such as 'Apache-2.0'. */
  licence: z.string().optional(),
});

/** All that a checkpoint needs besides its weights. */
export type Description = z.output<typeof descriptionSchema>;

/** What a trainer stores beside a detector. */
export interface CheckpointExtras {
  variables?: ReadonlyMap<string, Variable>;
  metadata?: Record<string, string>;
}

/**
 * One safetensors file, with the description as JSON in the metadata's `det` entry. The licence has an entry of its own,
 * which any tool shows and earlier releases pass over.
 */
export async function writeCheckpoint(
  path: string,
  { licence, ...description }: Description,
  variables: ReadonlyMap<string, Variable>,
  extras: CheckpointExtras,
): Promise<void> {
  const all = new Map([...variables, ...(extras.variables ?? [])]);
  const roundings = new Map([...all].map(([name, variable]) => [name, roundingOf(variable)]));
  const tensors = new Map(
    [...(await readWeights(all))].flatMap(([name, weight]): [string, WritableTensor][] => {
      const rounding = roundings.get(name);
      return rounding ? storeRounded(name, weight, rounding) : [[name, weight]];
    }),
  );
  const formatVersion = [...roundings.values()].some(Boolean)
    ? formatVersions.quantized
    : formatVersions.float;
  await writeSafetensors(path, tensors, {
    ...extras.metadata,
    ...(licence && { licence }),
    det: JSON.stringify({ formatVersion, ...description }),
  });
}

export interface Checkpoint extends WeightFile {
  description: Description;
  metadata: Record<string, string>;
  /** How the weights of a quantized checkpoint were rounded, by name. `tensors` has them as float32. */
  roundings: ReadonlyMap<string, Rounding>;
}

/** A file of weights in any form that `readTensors` takes. */
export type TensorFile = Omit<Checkpoint, 'description'>;

export async function readTensorFile(path: string) {
  const { tensors, metadata } = await readTensors(path);
  const roundings = metadata.det ? restoreRounded(path, tensors) : new Map<string, Rounding>();
  return { path, tensors, metadata, roundings };
}

/** Whether a file is a quantized checkpoint. It reads no tensor. */
export const isQuantizedCheckpoint = (path: string): Promise<boolean> =>
  readSafetensorsMetadata(path)
    .then(({ det }) => JSON.parse(det).formatVersion === formatVersions.quantized)
    .catch(() => false);

export const readCheckpoint = async (path: string): Promise<Checkpoint> =>
  asCheckpoint(await readTensorFile(path));

export const asCheckpoint = (file: TensorFile): Checkpoint => ({ ...file, description: descriptionOf(file) });

export function descriptionOf({ path, metadata }: Pick<TensorFile, 'path' | 'metadata'>): Description {
  if (!metadata.det) {
    throw new DetError(
      'bad-file',
      `${path} is not a det checkpoint. For torchvision's weights, name their architecture: ${advice('torchvision-weights', '`loadDetector(NAME, { weights })`')}.`,
    );
  }
  let stored: { formatVersion?: unknown };
  try {
    stored = { ...JSON.parse(metadata.det) };
  } catch (cause) {
    throw new DetError('bad-file', `${path} is damaged: its description is not JSON.`, { cause });
  }
  const { formatVersion: version, ...description } = stored;
  if (!Object.values<unknown>(formatVersions).includes(version)) {
    throw new DetError(
      'unsupported',
      `${path} has format version ${version}, and this det reads versions ${Object.values(formatVersions).join(' and ')}. Upgrade det.`,
    );
  }
  const { licence } = metadata;
  return parseOptions(descriptionSchema, { ...description, ...(licence && { licence }) }, path);
}
