import { readSafetensors } from '@det/core';
import type { Backbone } from '../backbones/backbone.ts';
import { assignWeights, type Convention } from './assign.ts';
import { type FetchWeightsOptions, fetchWeights, imagenetWeights, type WeightsSource } from './download.ts';

/** The layers that follow the last feature map in published classifiers. */
const classifierOnly = /^(fc|classifier|head|pre_logits|conv_head)\.|num_batches_tracked$/;

const findImagenetWeights = (backbone: unknown): WeightsSource | undefined =>
  Object.entries(imagenetWeights).find(([name]) => name === backbone)?.[1];

/** The path of a named backbone's published weights, which are downloaded once. */
export function fetchBackbone(backbone: unknown, options: FetchWeightsOptions): Promise<string> {
  const source = findImagenetWeights(backbone);
  if (source) return fetchWeights(source, options);
  throw new Error(
    `There are no ImageNet weights to download for ${backbone ?? 'this backbone'}. ` +
      'Pass a safetensors file with `--weights FILE`, or train from scratch with `--weights none`.',
  );
}

/** Loads the backbone of a det checkpoint, or an image classifier as timm or torchvision name its tensors. */
export async function loadBackbone(backbone: Backbone, path: string): Promise<void> {
  const { tensors, metadata } = await readSafetensors(path);
  const convention: Convention = metadata.det
    ? { nameOf: (name) => `backbone.${name}`, channelsFirst: false, spare: /^(?!backbone\.)/ }
    : { nameOf: (name) => backbone.publishedName(name), channelsFirst: true, spare: classifierOnly };
  const variables = backbone.variables();
  // The published file also holds the layers that a trunk leaves out.
  for (const name of backbone.whole?.variables().keys() ?? []) {
    if (!variables.has(name)) tensors.delete(convention.nameOf(name));
  }
  await assignWeights(variables, { path, tensors }, convention);
}
