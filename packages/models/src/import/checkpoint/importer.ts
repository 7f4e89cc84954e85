import { isDeepStrictEqual } from 'node:util';
import { DetError } from '@det/core';
import { setRoundings } from '@det/core/internal';
import { findArchitecture, findPreset, isModelName, type Preset } from '../../detectors/catalogue.ts';
import { darknetModel } from '../../detectors/darknet/architecture.ts';
import { Detector } from '../../inference/detector.ts';
import type { Network } from '../../network/network.ts';
import { checkFixedSize, type Preprocessing, preprocessingOf } from '../../network/preprocessing.ts';
import { assignWeights } from '../../weights/assign.ts';
import { type Checkpoint, descriptionOf, readCheckpoint, type TensorFile } from '../../weights/checkpoint.ts';
import { resolveNames } from '../../weights/class-names.ts';
import type { Importer } from '../importer.ts';
import { engineOf, type ResolvedLoadOptions } from '../options.ts';

/** Whether a file is a checkpoint of a model: under either of its names, or as the network of its published cfg. */
export function isCheckpointOf(file: Pick<TensorFile, 'path' | 'metadata'>, preset: Preset): boolean {
  if (!file.metadata.det) return false;
  const { model, config } = descriptionOf(file);
  if (!isModelName(model)) return model === darknetModel && config.file === `${preset.name}.cfg`;
  const stored = findPreset(model);
  return (['family', 'architecture', 'config', 'size'] as const).every((key) =>
    isDeepStrictEqual(stored[key], preset[key]),
  );
}

/** Stored preprocessing at another size. */
function withSize(network: Network, preprocessing: Preprocessing, size: number | undefined): Preprocessing {
  if (!size || (size === preprocessing.size && !preprocessing.shorterSide)) return preprocessing;
  checkFixedSize(network, preprocessing.size, size);
  return { ...preprocessing, size: preprocessingOf(network, size).size, shorterSide: undefined };
}

export async function fromCheckpoint(
  checkpoint: Checkpoint,
  options: ResolvedLoadOptions,
): Promise<Detector> {
  const { size, names, architecture } = options;
  const { path } = checkpoint;
  const { model, config, classes, preprocessing, threshold, licence } = checkpoint.description;
  if (model === 'custom' && !architecture) {
    throw new DetError(
      'bad-option',
      `${path} holds a composed detector. Load it with loadDetector(file, { architecture }).`,
      { option: 'architecture' },
    );
  }
  const build = architecture ?? findArchitecture(model);
  const buildFor = (side: number, changes = {}): Network =>
    build({ classCount: classes.length, classes, size: side, pretrained: true }, {
      ...config,
      ...changes,
    } as never);
  const stored = buildFor(preprocessing.size);
  const resized = withSize(stored, preprocessing, size);
  // A checkpoint saved from here will be built for the new size, and must give this same network.
  const isAsStored = resized.size === preprocessing.size && Object.keys(options.config).length === 0;
  const network = isAsStored ? stored : buildFor(resized.size, options.config);
  const variables = network.variables();
  const lost = [...stored.variables().keys()].find((name) => !variables.has(name));
  if (lost)
    throw new DetError(
      'bad-option',
      `\`config\` leaves no place for ${lost} of ${path}. Keep the layers as they are.`,
      { option: 'config' },
    );
  await assignWeights(variables, checkpoint);
  const roundings = [...variables].flatMap(([name, variable]) => {
    const rounding = checkpoint.roundings.get(name);
    return rounding ? [[variable, rounding] as const] : [];
  });
  if (roundings.length > 0) setRoundings([...variables.values()], new Map(roundings));
  const description = {
    model,
    classes: await resolveNames(names, classes),
    preprocessing: resized,
    threshold,
    licence,
  };
  return new Detector(network, description, engineOf(options));
}

export const checkpointImporter: Importer = {
  modelFiles: {
    matches: () => true,
    load: async (path, options) => fromCheckpoint(await readCheckpoint(path), options),
  },
};
