import { DetError, parseOptions } from '@det/core';
import { advice, mention } from '@det/core/wording';
import { findPreset, type Preset } from '../detectors/catalogue.ts';
import type { Detector } from '../inference/detector.ts';
import { asCheckpoint, readTensorFile } from '../weights/checkpoint.ts';
import { fetchWeights } from '../weights/download.ts';
import { takeLicenceNotice } from '../weights/licence.ts';
import { checkpointImporter, fromCheckpoint, isCheckpointOf } from './checkpoint/importer.ts';
import type { PublishedModels } from './importer.ts';
import { findReader } from './importers.ts';
import { type ModelInput, withModelPath } from './model-input.ts';
import { type LoadOptions, loadOptionsSchema, type ResolvedLoadOptions } from './options.ts';
import { type ModelSource, resolveSource } from './source.ts';

function untrainedError(preset: Preset): Error {
  const reader = findReader(preset);
  const other = reader ? `, or give ${reader.owner} weights with ${mention('weights')}` : '';
  return new DetError(
    'bad-option',
    `${preset.name} is an architecture without trained weights. Train it with ${advice('train', '`createDetector` and `train`,')} and pass the checkpoint${other}.`,
    { option: 'model' },
  );
}

/** A built-in architecture with the weights of a file: its own checkpoint, or another library's file. */
async function fromWeights(preset: Preset, path: string, options: ResolvedLoadOptions): Promise<Detector> {
  const file = await readTensorFile(path);
  if (isCheckpointOf(file, preset)) return fromCheckpoint(asCheckpoint(file), options);
  if (file.metadata.det)
    throw new DetError(
      'bad-option',
      `${path} is not a checkpoint of ${preset.name}. Pass it as the model, alone.`,
      { option: 'weights' },
    );
  const reader = findReader(preset);
  if (!reader) throw untrainedError(preset);
  return reader.load(file, options);
}

async function fromPublisher(
  name: string,
  publisher: PublishedModels,
  options: ResolvedLoadOptions,
): Promise<Detector> {
  const { licence, weights: source } = publisher.models[name];
  let isDownloaded = false;
  const weights = await fetchWeights(source, {
    onProgress(progress) {
      isDownloaded = true;
      options.onDownload?.(progress);
    },
  });
  const notice = isDownloaded && takeLicenceNotice(name, licence);
  if (notice) process.emitWarning(notice);
  return Object.assign(await publisher.load(name, { ...options, weights }), { licence });
}

async function readSource(source: ModelSource, options: ResolvedLoadOptions): Promise<Detector> {
  switch (source.kind) {
    case 'published':
      return fromPublisher(source.name, source.publisher, options);
    case 'weights':
      return fromWeights(source.preset, source.path, options);
    case 'file':
      if (options.weights && !source.files.readBlueprint)
        throw new DetError(
          'bad-option',
          `${source.path} holds its own weights. Leave out \`weights\`, or name an architecture.`,
          { option: 'weights' },
        );
      return source.files.load(source.path, options);
    case 'untrained':
      throw untrainedError(findPreset(source.blueprint.name));
  }
}

/** The trained detector of a source. */
export async function loadSource(source: ModelSource, options: ResolvedLoadOptions): Promise<Detector> {
  const detector = await readSource(source, options);
  detector.learntClasses = detector.classes;
  return detector;
}

async function loadNamed(model: string, resolved: ResolvedLoadOptions): Promise<Detector> {
  const source = await resolveSource(model, resolved.weights, 'detect');
  const isCheckpoint = source.kind === 'file' && source.files === checkpointImporter.modelFiles;
  if (resolved.architecture && !isCheckpoint) {
    throw new DetError(
      'bad-option',
      `${model} has its own architecture. \`architecture\` is for a composed detector's checkpoint.`,
      { option: 'architecture' },
    );
  }
  return loadSource(source, resolved);
}

/**
 * A trained detector: from a checkpoint or Ultralytics' `.pt` file, from a pretrained model's name, from a Darknet cfg with its `weights`
 * and `names`, from one of OpenCV's Haar cascades, or from an architecture's name with the `weights` of torchvision
 * or of transformers. A file that holds its own weights may also be given as bytes.
 *
 * @example
 * const detector = await loadDetector('runs/pets/best.safetensors');
 * const { detections } = await detector.detect('photo.jpg');
 */
export async function loadDetector(model: ModelInput, options: LoadOptions = {}): Promise<Detector> {
  const resolved = parseOptions(loadOptionsSchema, options, 'loadDetector');
  return withModelPath(model, (nameOrPath) => loadNamed(nameOrPath, resolved));
}
