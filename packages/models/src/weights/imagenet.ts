import { DetError, type StoredTensor, type Variable } from '@det/core';
import { mention } from '@det/core/wording';
import type { Backbone } from '../network/backbone.ts';
import { assignWeights, type Convention, type WeightFile } from './assign.ts';
import { readTensorFile } from './checkpoint.ts';
import { type FetchWeightsOptions, fetchWeights } from './download.ts';
import { imagenetWeights } from './imagenet-sources.ts';
import type { WeightsSource } from './sources.ts';

/** The layers of published classifiers that no feature map depends on. */
const classifierOnly = /^(fc|classifier|classif|head|pre_logits|conv_head|aux[12])\.|num_batches_tracked$/;

const findImagenetWeights = (backbone: unknown): WeightsSource | undefined =>
  Object.entries(imagenetWeights).find(([name]) => name === backbone)?.[1];

/** The licence of a named backbone's published weights. timm's VGG-16 is torchvision's. */
export function imagenetLicence(backbone: unknown): string | undefined {
  const source = findImagenetWeights(backbone);
  return source && ('url' in source || backbone === 'vgg16' ? 'BSD-3-Clause' : 'Apache-2.0');
}

/** The path of a named backbone's published weights, which are downloaded once. */
export function fetchBackbone(backbone: unknown, options: FetchWeightsOptions): Promise<string> {
  const source = findImagenetWeights(backbone);
  const otherwise = `Pass a local file with ${mention('weights')}, or train from scratch with ${mention({ weights: 'none' })}.`;
  if (source) return fetchWeights(source, { ...options, otherwise });
  throw new DetError(
    'bad-option',
    `There are no ImageNet weights to download for ${backbone ?? 'this backbone'}. ${otherwise}`,
    { option: 'weights' },
  );
}

/** What fc6 and fc7 are called in torchvision's AlexNet, in its VGG, and in timm's VGG. */
const publishedDenseLayers = [
  ['classifier.1', 'classifier.4'],
  ['classifier.0', 'classifier.3'],
  ['pre_logits.fc1', 'pre_logits.fc2'],
];

/** Gives a region head the classifier's fc6 and fc7, where the file has two such layers of just its sizes. */
async function loadDenseLayers(
  network: ReadonlyMap<string, Variable>,
  { path, tensors }: WeightFile,
): Promise<void> {
  for (const layers of publishedDenseLayers) {
    const [variables, fitting] = [new Map<string, Variable>(), new Map<string, StoredTensor>()];
    for (const [index, layer] of layers.entries()) {
      for (const part of ['weight', 'bias']) {
        const name = `${layer}.${part}`;
        const [variable, stored] = [network.get(`head.hidden.${index}.${part}`), tensors.get(name)];
        if (!variable || stored?.data.length !== variable.size) continue;
        variables.set(name, variable);
        // timm stores fc7 as a 1×1 convolution.
        fitting.set(name, variable.shape.length === 2 ? { ...stored, shape: [...variable.shape] } : stored);
      }
    }
    if (variables.size < 2 * layers.length) continue;
    return assignWeights(
      variables,
      { path, tensors: fitting },
      { nameOf: String, channelsFirst: true, spare: /^/ },
    );
  }
}

/**
 * Loads the backbone of a det checkpoint, or an image classifier as timm or torchvision name its tensors. `network`
 * is all the variables of a detector, whose `head.hidden` may take the classifier's dense layers.
 */
export async function loadBackbone(
  backbone: Backbone,
  path: string,
  network: ReadonlyMap<string, Variable> = new Map(),
): Promise<void> {
  const { tensors, metadata } = await readTensorFile(path);
  const convention: Convention = metadata.det
    ? { nameOf: (name) => `backbone.${name}`, channelsFirst: false, spare: /^(?!backbone\.)/ }
    : { nameOf: (name) => backbone.publishedName(name), channelsFirst: true, spare: classifierOnly };
  const variables = backbone.variables();
  // The published file also holds the layers that a trunk leaves out.
  for (const name of backbone.whole?.variables().keys() ?? []) {
    if (!variables.has(name)) tensors.delete(convention.nameOf(name));
  }
  await assignWeights(variables, { path, tensors }, convention);
  await loadDenseLayers(network, { path, tensors });
}
