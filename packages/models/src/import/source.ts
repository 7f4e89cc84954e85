import { DetError, readSafetensorsMetadata } from '@det/core';
import { readTensorNames } from '@det/core/internal';
import { advice } from '@det/core/wording';
import { findPreset, isModelName, type Preset } from '../detectors/catalogue.ts';
import { isCheckpointOf } from './checkpoint/importer.ts';
import type { Blueprint, ModelFiles, PublishedModels } from './importer.ts';
import { findPublisher, findReader, findStartingWeights, importers } from './importers.ts';

/** What a model and its `weights` stand for. Every kind but 'untrained' is a whole trained detector. */
export type ModelSource =
  /** A published model's name, with its publisher's weights. */
  | { kind: 'published'; name: string; publisher: PublishedModels }
  /** A built-in architecture, with a file of all its weights. */
  | { kind: 'weights'; preset: Preset; path: string }
  /** A file that describes its own network. */
  | { kind: 'file'; path: string; files: ModelFiles }
  /** A network to build. Any `weights` are only where its training starts. */
  | { kind: 'untrained'; blueprint: Blueprint };

/** Whether `weights` is a file of this whole detector, and not just of a backbone. It reads no tensor. */
async function holdsDetector(weights: string, preset: Preset): Promise<boolean> {
  if (['imagenet', 'none'].includes(weights) || findStartingWeights(weights)) return false;
  // Only a checkpoint has this metadata. For any other file, `readTensorNames` reports what is wrong with it.
  const metadata = await readSafetensorsMetadata(weights).catch((): Record<string, string> => ({}));
  if (metadata.det) return isCheckpointOf({ path: weights, metadata }, preset);
  const reader = findReader(preset);
  return Boolean(reader && (await readTensorNames(weights)).includes(reader.classBias));
}

/**
 * Tells what the user named: `model` is a name or a path. Detection always needs a whole trained detector, while
 * training may start from a backbone, so the answer depends on the `purpose`. It downloads nothing.
 */
export async function resolveSource(
  model: string,
  weights: string | undefined,
  purpose: 'detect' | 'train',
): Promise<ModelSource> {
  const isTraining = purpose === 'train';
  const publisher = findPublisher(model);
  if (publisher) {
    const isDefault = isTraining ? !weights && publisher.models[model].startsTraining : weights === undefined;
    if (isDefault || weights === 'coco') return { kind: 'published', name: model, publisher };
  }
  if (weights === 'coco')
    throw new DetError(
      'bad-option',
      `There are no COCO weights for ${model}. ${advice('list-models', '`listModels()`')} lists the models that have them.`,
      { option: 'weights' },
    );
  if (!isTraining) for (const importer of importers) importer.checkRoles?.(model, weights ?? '');

  if (isModelName(model)) {
    const preset = findPreset(model);
    const isWhole = weights && (!isTraining || (await holdsDetector(weights, preset)));
    return isWhole ? { kind: 'weights', preset, path: weights } : { kind: 'untrained', blueprint: preset };
  }
  if (publisher) {
    throw new DetError(
      'bad-option',
      `${model} starts only from its COCO weights. Leave out \`weights\`, or give its cfg as the model.`,
      { option: 'weights' },
    );
  }
  const files = importers.find(({ modelFiles }) => modelFiles?.matches(model))?.modelFiles as ModelFiles;
  if (isTraining && files.readBlueprint)
    return { kind: 'untrained', blueprint: await files.readBlueprint(model) };
  return { kind: 'file', path: model, files };
}
