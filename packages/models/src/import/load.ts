// Chooses the loader for what a user names.
import { parseOptions } from '@det/core';
import { findPreset, isModelName, type Preset } from '../detectors/catalogue.ts';
import type { Detector } from '../inference/detector.ts';
import { checkPath } from '../network/path-schema.ts';
import { asCheckpoint, readCheckpoint, readTensorFile } from '../weights/checkpoint.ts';
import { cocoClasses, cocoSlotCount } from '../weights/coco-classes.ts';
import { fetchWeights } from '../weights/download.ts';
import { fromCheckpoint, isCheckpointOf } from './checkpoint/importer.ts';
import { isDarknetCfg } from './darknet/cfg-file.ts';
import { fromDarknet } from './darknet/importer.ts';
import { isDarknetWeights } from './darknet/weights.ts';
import { isCascadeFile } from './opencv/cascade-file.ts';
import { fromOpenCv } from './opencv/importer.ts';
import { type LoadOptions, loadOptionsSchema, type ResolvedLoadOptions } from './options.ts';
import { findPretrained, type PretrainedModel } from './published.ts';
import { torchvisionClasses } from './torchvision/classes.ts';
import { fromTorchvision } from './torchvision/importer.ts';
import { fromTransformers } from './transformers/importer.ts';

export type { LoadOptions };

/** A named architecture with the weights of a file: its own checkpoint, or another library's form of it. */
async function fromWeights(preset: Preset, options: ResolvedLoadOptions): Promise<Detector> {
  const { name, torchvision, transformers } = preset;
  const file = options.weights ? await readTensorFile(options.weights) : undefined;
  if (file && isCheckpointOf(file, preset)) return fromCheckpoint(asCheckpoint(file), options);
  if (file?.metadata.det)
    throw new Error(`${file.path} is not a checkpoint of ${name}. Pass it as the model, alone.`);
  if (file && transformers) return fromTransformers(preset, transformers, file, options);
  if (file && torchvision) return fromTorchvision(preset, torchvision, file, options);
  const library = torchvision ? "torchvision's" : transformers && "the transformers library's";
  const other = library ? `, or give ${library} weights with \`--weights FILE\`` : '';
  throw new Error(
    `${name} is an architecture without trained weights. Train it with \`det train\` and pass the checkpoint${other}.`,
  );
}

async function fromPublisher(
  name: string,
  model: PretrainedModel,
  options: ResolvedLoadOptions,
): Promise<Detector> {
  const fetching = { onProgress: options.onDownload };
  const weights = await fetchWeights(model.weights, fetching);
  if (model.darknet) {
    const { names = [...cocoClasses] } = options;
    return fromDarknet(
      await fetchWeights(model.darknet.cfg, fetching),
      { ...options, weights, names },
      model,
    );
  }
  const preset = findPreset(name);
  if (!preset.transformers) return fromWeights(preset, { ...options, weights });
  const names = model.hasUnusedIds
    ? await torchvisionClasses(options.names, cocoSlotCount, true)
    : (options.names ?? [...cocoClasses]);
  return fromWeights(preset, { ...options, weights, names });
}

/**
 * A trained detector: from a checkpoint's path, from a pretrained model's name, from a Darknet cfg with its `weights`
 * and `names`, from one of OpenCV's Haar cascades, or from an architecture's name with the `weights` of torchvision
 * or of transformers.
 *
 * @example
 * const detector = await loadDetector('runs/pets/best.safetensors');
 * const { detections } = await detector.detect('photo.jpg');
 */
export async function loadDetector(source: string, options: LoadOptions = {}): Promise<Detector> {
  checkPath(source, 'loadDetector');
  const resolved = parseOptions(loadOptionsSchema, options, 'loadDetector');
  const pretrained = findPretrained(source);
  if (
    resolved.architecture &&
    (isDarknetCfg(source) || isCascadeFile(source) || isModelName(source) || pretrained)
  )
    throw new Error(
      `${source} has its own architecture. \`architecture\` is for a composed detector's checkpoint.`,
    );
  if (pretrained && (resolved.weights ?? 'coco') === 'coco')
    return fromPublisher(source, pretrained, resolved);
  if (resolved.weights === 'coco') {
    throw new Error(
      `There are no COCO weights for ${source}. \`det models\` lists the models that have them.`,
    );
  }
  if (isDarknetCfg(source)) return fromDarknet(source, resolved);
  if ((pretrained && !isModelName(source)) || [source, resolved.weights ?? ''].some(isDarknetWeights)) {
    throw new Error(
      "Darknet's weights load with the cfg that they were trained with: `--model CFG --weights FILE`.",
    );
  }
  if (isCascadeFile(resolved.weights ?? ''))
    throw new Error(`${resolved.weights} is a whole cascade. Pass it as the model, alone.`);
  if (isModelName(source)) return fromWeights(findPreset(source), resolved);
  if (resolved.weights)
    throw new Error(`${source} holds its own weights. Leave out \`weights\`, or name an architecture.`);
  if (isCascadeFile(source)) return fromOpenCv(source, resolved);
  return fromCheckpoint(await readCheckpoint(source), resolved);
}
