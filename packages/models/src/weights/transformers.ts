// Imports the detectors that the transformers library saves.
import type { EngineOptions } from '@det/core';
import type { Preset } from '../catalogue.ts';
import { type Names, resolveNames } from '../class-names.ts';
import { Detector } from '../detector.ts';
import { withFixed } from '../fixed-options.ts';
import type { Network } from '../network.ts';
import { preprocessingOf } from '../preprocessing.ts';
import { assignWeights, type Convention, type WeightFile } from './assign.ts';
import { readFolder } from './transformers-folder.ts';
import { layerAliases, rename, type StoredShapes, type TransformersLayout } from './transformers-names.ts';

function shapesOf({ path, tensors }: WeightFile, model: string): StoredShapes {
  const names = [...tensors.keys()];
  return {
    has: (name) => tensors.has(name),
    rows(name) {
      const rows = tensors.get(name)?.shape[0];
      if (rows) return rows;
      throw new Error(`${path} is not the transformers library's ${model}: it has no ${name}.`);
    },
    count: (list) =>
      new Set(
        names.flatMap((name) => (name.startsWith(`${list}.`) ? name.slice(list.length).split('.')[1] : [])),
      ).size,
  };
}

/** The names and layout of the library's form of `network`. */
export const transformersConvention = (
  { backbone }: Network,
  layout: TransformersLayout,
  has: StoredShapes['has'],
): Convention => ({
  nameOf: (name) =>
    name.startsWith('backbone.')
      ? layout.backboneName(backbone, name.slice('backbone.'.length), has)
      : rename(name, layout.names),
  channelsFirst: true,
  spare: /(num_batches_tracked|n_points_scale|denoising_class_embed\.weight)$/,
});

export interface TransformersOptions extends EngineOptions {
  names?: Names;
  size?: number;
  /** The architecture's options for training. */
  config?: Record<string, unknown>;
}

/**
 * The detector that a file holds. Its depths and widths follow from the file's shapes. config.json and
 * preprocessor_config.json are read if they lie beside it.
 */
export async function fromTransformers(
  preset: Preset,
  layout: TransformersLayout,
  { path: weights, tensors }: WeightFile,
  { names, size, config: asked, device, precision, threads }: TransformersOptions,
): Promise<Detector> {
  const aliases = [...layerAliases, ...layout.aliases];
  const file = {
    path: weights,
    tensors: new Map([...tensors].map(([name, stored]) => [rename(name, aliases), stored])),
  };
  const shapes = shapesOf(file, preset.name);
  const classCount = layout.classCount(shapes.rows(layout.classBias));
  const folder = await readFolder(weights, layout, classCount);
  const classes = await resolveNames(names, folder.classes ?? classCount);
  const own = { ...folder.preprocessing, ...(size && { size, shorterSide: undefined }) };
  const task = { classCount, classes, size: own.size, pretrained: true };
  const stored = { ...layout.configOf(shapes, { ...folder, ...asked }), heads: folder.heads };
  const config = { ...stored, ...withFixed(asked ?? {}, preset.config, `The model ${preset.name}`) };
  const network = preset.architecture(task, config as never);
  const preprocessing = { ...preprocessingOf(network, own.size), ...own };
  await assignWeights(network.variables(), file, transformersConvention(network, layout, shapes.has));
  return new Detector(
    network,
    { model: preset.name, classes, preprocessing },
    { device, precision, threads },
  );
}
