import { DetError, type StoredTensor } from '@det/core';
import type { NamePattern, Preset } from '../../detectors/catalogue.ts';
import { Detector } from '../../inference/detector.ts';
import { withFixed } from '../../network/fixed-options.ts';
import { preprocessingOf } from '../../network/preprocessing.ts';
import { assignWeights, type WeightFile } from '../../weights/assign.ts';
import { resolveNames } from '../../weights/class-names.ts';
import { cocoClasses, cocoSlotCount } from '../../weights/coco-classes.ts';
import type { Importer } from '../importer.ts';
import { layoutImporter } from '../layout-importer.ts';
import { engineOf, type ResolvedLoadOptions } from '../options.ts';
import { renameAll } from '../rename.ts';
import { torchvisionClasses } from '../torchvision/classes.ts';
import { transformersConvention } from './convention.ts';
import { dFineLayout } from './d-fine.ts';
import { detrLayout } from './detr.ts';
import { readFolder } from './folder.ts';
import { layerAliases, type StoredShapes, type TransformersLayout } from './layout.ts';
import { transformersModels } from './published.ts';
import { rtDetrLayout } from './rt-detr.ts';

const libraryChannels = 256;

function shapesOf({ path, tensors }: WeightFile, model: string): StoredShapes {
  const names = [...tensors.keys()];
  const find = (name: string): StoredTensor => {
    const stored = tensors.get(name);
    if (stored?.shape[0]) return stored;
    throw new DetError('bad-file', `${path} is not the transformers library's ${model}: it has no ${name}.`);
  };
  return {
    has: (name) => tensors.has(name),
    rows: (name) => find(name).shape[0],
    values: (name) => Array.from(find(name).data, Number),
    count: (list) =>
      new Set(
        names.flatMap((name) => (name.startsWith(`${list}.`) ? name.slice(list.length).split('.')[1] : [])),
      ).size,
  };
}

/**
 * The detector of a file that the transformers library saved. Its depths and widths follow from the file's shapes.
 * config.json and preprocessor_config.json are read if they lie beside it.
 */
async function fromTransformers(
  preset: Preset,
  layout: TransformersLayout,
  { path: weights, tensors }: WeightFile,
  options: ResolvedLoadOptions,
): Promise<Detector> {
  const { names, size, config: asked } = options;
  const aliases = [...layerAliases, ...layout.aliases];
  const file = {
    path: weights,
    tensors: renameAll(tensors, aliases),
  };
  const shapes = shapesOf(file, preset.name);
  const classCount = layout.classCount(shapes.rows(layout.classBias));
  const assumed = { ...layout.assumed, ...layout.assumedOf?.(shapes) };
  const folder = await readFolder(weights, { ...layout, assumed }, classCount);
  const classes = await resolveNames(names, folder.classes ?? classCount);
  const own = { ...folder.preprocessing, ...(size && { size, shorterSide: undefined }) };
  const task = { classCount, classes, size: own.size, pretrained: true };
  const heads = folder.heads ?? layout.headsOf?.(shapes);
  const stored = { ...layout.configOf(shapes, { ...folder, heads, ...asked }), heads };
  // A model of the library's own width is taken to have its heads too.
  if (!(asked.heads ?? heads) && stored.channels !== libraryChannels) {
    throw new DetError(
      'bad-file',
      `${weights} has ${stored.channels} channels, not the usual ${libraryChannels}, and does not tell its number of attention heads. Put its config.json beside it, or give \`heads\` in \`config\`.`,
    );
  }
  const config = { ...stored, ...withFixed(asked, preset.config, `The model ${preset.name}`) };
  const network = preset.architecture(task, config as never);
  const preprocessing = { ...preprocessingOf(network, own.size), ...own };
  await assignWeights(network.variables(), file, transformersConvention(network, layout, shapes.has));
  const { threshold } = transformersModels[preset.name] ?? {};
  return new Detector(network, { model: preset.name, classes, preprocessing, threshold }, engineOf(options));
}

/** The built-in architectures that the library has. */
export const transformersLayouts: Partial<Record<NamePattern, TransformersLayout>> = {
  'detr-*': detrLayout,
  'rt-detr-v2-*': rtDetrLayout,
  'd-fine-n-*': dFineLayout,
  'd-fine-s-*': dFineLayout,
  'd-fine-m-*': dFineLayout,
  'd-fine-l-*': dFineLayout,
  'd-fine-x-*': dFineLayout,
};

export const transformersImporter: Importer = layoutImporter({
  owner: "the transformers library's",
  layouts: transformersLayouts,
  models: transformersModels,
  load: fromTransformers,
  // A download has no config.json beside it to name its classes.
  publishedNames: async ({ hasUnusedIds }, names) =>
    hasUnusedIds ? torchvisionClasses(names, cocoSlotCount, true) : (names ?? [...cocoClasses]),
});
