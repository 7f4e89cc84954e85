import { isDeepStrictEqual } from 'node:util';
import { DetError } from '@det/core';
import type { NamePattern, Preset } from '../../detectors/catalogue.ts';
import { cocoKeypoints } from '../../fields/keypoint-layout.ts';
import { Detector } from '../../inference/detector.ts';
import { withFixed } from '../../network/fixed-options.ts';
import { checkFixedSize, preprocessingOf } from '../../network/preprocessing.ts';
import { anchorRatiosSchema } from '../../parts/anchors.ts';
import { assignWeights, type WeightFile } from '../../weights/assign.ts';
import { isCopyOf } from '../../weights/download.ts';
import { cachePathOf } from '../../weights/sources.ts';
import type { Importer } from '../importer.ts';
import { layoutImporter } from '../layout-importer.ts';
import { engineOf, type ResolvedLoadOptions } from '../options.ts';
import { torchvisionClasses } from './classes.ts';
import { fasterRcnn320Layout, fasterRcnnLayout } from './faster-rcnn.ts';
import { fcosLayout } from './fcos.ts';
import { keypointRcnnLayout } from './keypoint-rcnn.ts';
import { type TorchvisionLayout, torchvisionConvention, withPresentNames } from './layout.ts';
import { maskRcnnLayout } from './mask-rcnn.ts';
import { torchvisionModels } from './published.ts';
import { retinaNetLayout } from './retinanet.ts';
import { ssd300Layout, ssdLiteLayout } from './ssd.ts';

/** How torchvision resizes for the detectors that have no size of their own. */
const torchvisionSides = { size: 1333, shorterSide: 800 };

/** The options that a model's published weights need, if this is that file. Hashing it is the last resort. */
async function publishedConfig(name: string, path: string): Promise<object | undefined> {
  const { config, weights } = torchvisionModels[name] ?? {};
  if (!(config && weights) || path.endsWith('.safetensors')) return undefined;
  return path === cachePathOf(weights) || (await isCopyOf(path, weights)) ? config : undefined;
}

/** How many anchors a cell has in the file. It throws unless the options give as many, since the file lacks their shapes. */
function countAnchors(
  { path, tensors }: WeightFile,
  { anchors }: TorchvisionLayout,
  config: Record<string, unknown>,
): number {
  const found = (tensors.get(anchors?.boxBias ?? '')?.data.length ?? 0) / 4;
  const ratios = anchorRatiosSchema.safeParse(config.anchorRatios).data;
  if (!(anchors && found && ratios)) return found;
  const sizes = anchors.sizes(tensors);
  if (found === sizes * ratios.length) return found;
  throw new DetError(
    'bad-option',
    `${path} was trained with ${found} anchors a cell, and this model has ${sizes * ratios.length}. The file does not hold their shapes. ` +
      'If they differ only in their ratios and scale, give those as `anchorRatios` and `smallestAnchor` in `config`.',
    { option: 'config' },
  );
}

/** The detector of a `state_dict` that torchvision saved. */
async function fromTorchvision(
  preset: Preset,
  layout: TorchvisionLayout,
  file: WeightFile,
  options: ResolvedLoadOptions,
): Promise<Detector> {
  const { size, names } = options;
  const { name } = preset;
  const weights = file.path;
  const tensors = withPresentNames(file.tensors, layout);
  const anchors = countAnchors({ path: weights, tensors }, layout, options.config);
  const classCount = layout.classCount(tensors.get(layout.classBias)?.data.length ?? 0, anchors);
  if (!(Number.isInteger(classCount) && classCount > 0)) {
    throw new DetError(
      'bad-file',
      `${weights} is not torchvision's ${name}: it has no usable ${layout.classBias}.`,
    );
  }
  const own: Record<string, unknown> = { ...layout.configOf?.(tensors) };
  const isPeople = classCount === 1 && isDeepStrictEqual(own.keypoints, cocoKeypoints);
  const classes = await torchvisionClasses(
    names ?? (isPeople ? ['person'] : undefined),
    classCount,
    layout.scoresBackground ?? false,
  );
  const sides = size ? { size } : (layout.sides ?? (preset.size ? { size: preset.size } : torchvisionSides));
  const task = { classCount, classes, size: sides.size, pretrained: true };
  const config = {
    ...layout.config,
    ...own,
    ...(await publishedConfig(name, weights)),
    ...withFixed(options.config, preset.config, `The model ${name}`),
  };
  const network = preset.architecture(task, config as never);
  checkFixedSize(network, preset.size ?? task.size, task.size);
  await assignWeights(
    network.variables(),
    { path: weights, tensors },
    torchvisionConvention(network, layout),
  );
  const preprocessing = {
    ...preprocessingOf(network, task.size),
    ...sides,
    antialias: false,
    ...layout.normalisation,
  };
  const { threshold } = torchvisionModels[name] ?? {};
  return new Detector(network, { model: name, classes, preprocessing, threshold }, engineOf(options));
}

/** The built-in architectures that torchvision has. */
export const torchvisionLayouts: Partial<Record<NamePattern, TorchvisionLayout>> = {
  'faster-rcnn-*-fpn': fasterRcnnLayout,
  'faster-rcnn-*-fpn-v2': fasterRcnnLayout,
  'faster-rcnn-*-320-fpn': fasterRcnn320Layout,
  'mask-rcnn-*-fpn': maskRcnnLayout,
  'mask-rcnn-*-fpn-v2': maskRcnnLayout,
  'keypoint-rcnn-*-fpn': keypointRcnnLayout,
  'retinanet-*-fpn': retinaNetLayout,
  'retinanet-*-fpn-v2': retinaNetLayout,
  'fcos-*-fpn': fcosLayout,
  'ssd300-*': ssd300Layout,
  'ssdlite320-*': ssdLiteLayout,
};

export const torchvisionImporter: Importer = layoutImporter({
  owner: "torchvision's",
  layouts: torchvisionLayouts,
  models: torchvisionModels,
  load: fromTorchvision,
});
