import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { createDetector, type Detector, type KeypointLayout, withClasses } from '@det/models';
import { isKnownName, isUnusedSlot, queryShortage, resolveSource } from '@det/models/internal';
import type { Dataset } from '@det/train';
import { listClasses } from '@det/train/internal';
import { defaultModels } from '../../default-models.ts';
import { type ModelFlags, openModel, withDownloads } from '../../open-model.ts';
import { note } from '../../terminal.ts';

/** The flags that choose a model to train. */
export interface TrainedModelFlags extends ModelFlags {
  tree?: string;
  seed?: number;
  minutes?: number;
  /** Those of the model's classes to keep beside the data set's, or all. */
  keepClasses?: string[] | true;
}

function newModel(
  name: string,
  { classes, keypoints, splits }: Dataset,
  flags: TrainedModelFlags,
): Promise<Detector> {
  const { names, tree, weights, size, seed, config, minutes, device, precision, threads } = flags;
  const options = { classes, keypoints, samples: splits.train, tree, names, weights, size, seed, config };
  return withDownloads((onDownload) =>
    createDetector(name, { ...options, minutes, device, precision, threads, onDownload }),
  );
}

/** A run keeps its architecture, so --config may only repeat what its checkpoint holds. */
async function storedModel(flags: TrainedModelFlags): Promise<Detector> {
  const model = await openModel({ ...flags, config: undefined });
  const stored = model.description.config;
  for (const [key, value] of Object.entries(flags.config ?? {})) {
    if (isDeepStrictEqual(value, stored[key])) continue;
    throw new Error(
      `${flags.model} has ${key} ${JSON.stringify(stored[key]) ?? 'unset'}, which --config cannot change. Leave it out.`,
    );
  }
  return model;
}

/** The command that started a run also resumes it, so the flags for its first weights are passed over. */
export async function resumedModel(flags: TrainedModelFlags & { out: string }): Promise<Detector> {
  const last = join(flags.out, 'last.safetensors');
  if (!existsSync(last))
    throw new Error(`There is no run to resume: ${last} does not exist. Leave out --resume.`);
  const model = await storedModel({ ...flags, model: last, weights: undefined, names: undefined });
  // Darknet's published models are built from their cfgs, and their checkpoints go by those.
  const names = [model.name, String(model.description.config.file).replace(/\.cfg$/, '')];
  if (flags.model && isKnownName(flags.model) && !names.includes(flags.model)) {
    throw new Error(`The run in ${flags.out} trains ${model.name}, not ${flags.model}. Leave out --model.`);
  }
  return model;
}

function keptClasses({ model, keepClasses = [] }: TrainedModelFlags, { classes }: Detector): string[] {
  if (keepClasses === true) return classes.filter((name) => !isUnusedSlot(name));
  const unknown = keepClasses.filter((name) => !classes.includes(name));
  if (unknown.length === 0) return keepClasses;
  throw new Error(
    `${model} has no class ${listClasses(unknown)} to keep. Its classes are ${classes.join(', ')}.`,
  );
}

/** The data set's points, for a model that has others. Of the same points, the model's twins and lines fill any gaps. */
function newKeypoints({ keypoints: own }: Detector, { keypoints }: Dataset): KeypointLayout | undefined {
  if (!own || !keypoints) return undefined;
  if (!isDeepStrictEqual(own.names, keypoints.names)) {
    note(`Keypoints: ${listClasses(keypoints.names)}, in the place of the model's ${own.names.length}`);
    return keypoints;
  }
  const filled = { ...own, ...keypoints, ...(keypoints.skeleton.length === 0 && { skeleton: own.skeleton }) };
  return isDeepStrictEqual(filled, own) ? undefined : filled;
}

/** A trained detector, with the data set's classes and points in the place of its own. */
async function fineTunedModel(flags: TrainedModelFlags, dataset: Dataset): Promise<Detector> {
  const stored = await openModel(flags);
  const { splits } = dataset;
  const classes = [...new Set([...dataset.classes, ...keptClasses(flags, stored)])];
  const samples = flags.config?.queries === undefined ? splits.train : undefined;
  const hasSameClasses = isDeepStrictEqual(stored.classes, classes);
  const keypoints = newKeypoints(stored, dataset);
  if (flags.keepClasses && keypoints?.names.some((name) => !stored.keypoints?.names.includes(name)))
    throw new Error(
      `${flags.model} cannot label its classes with the data set's new keypoints. Leave out --keep-classes.`,
    );
  if (hasSameClasses && !keypoints && !queryShortage(stored, samples ?? [])) return stored;
  const model = await withClasses(stored, classes, { seed: flags.seed, samples, keypoints });
  if (hasSameClasses) return model;
  const [before, after] = [new Set(stored.classes), new Set(model.classes)];
  const dropped = stored.classes.filter((name) => !after.has(name) && !isUnusedSlot(name));
  const changes = Object.entries({
    kept: model.classes.filter((name) => before.has(name)),
    new: model.classes.filter((name) => !before.has(name)),
    dropped,
  }).filter(([, names]) => names.length > 0);
  note(`Classes ${changes.map(([change, names]) => `${change}: ${listClasses(names)}`).join('; ')}`);
  if (dropped.length > 0 && !flags.keepClasses && !keypoints)
    note(
      'The new model will not find the dropped classes. To keep them, give det train --keep-classes, with or without their names: the present model then labels them in these images first.',
    );
  return model;
}

export async function startingModel(flags: TrainedModelFlags, dataset: Dataset): Promise<Detector> {
  const { model = defaultModels.train } = flags;
  const { kind } = await resolveSource(model, flags.weights, 'train');
  if (kind === 'untrained' && flags.keepClasses)
    throw new Error(
      `${model} has learnt no classes to keep. Give a trained --model, or leave out --keep-classes.`,
    );
  if (kind === 'untrained') return newModel(model, dataset, flags);
  if (flags.tree) throw new Error(`${model} holds its own classes. Leave out --tree.`);
  return fineTunedModel({ ...flags, model }, dataset);
}
