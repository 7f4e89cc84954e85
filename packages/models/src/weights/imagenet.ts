import { readSafetensors } from '@det/core';
import type { Backbone } from '../backbones/backbone.ts';
import { assignWeights } from './assign.ts';
import { type FetchWeightsOptions, fetchWeights, imagenetWeights, type WeightsSource } from './download.ts';

export const findImagenetWeights = (backbone: unknown): WeightsSource | undefined =>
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

/** Loads an image classifier, as timm or torchvision name its tensors, into a backbone. */
export async function loadBackbone(backbone: Backbone, path: string): Promise<void> {
  const { tensors, metadata } = await readSafetensors(path);
  if (metadata.det) {
    throw new Error(
      `${path} is a det checkpoint, not a backbone. To go on from it, pass it with \`--model\`.`,
    );
  }
  await assignWeights(
    backbone.variables(),
    { path, tensors },
    {
      nameOf: (name) => backbone.publishedName(name),
      channelsFirst: true,
      spare: /^fc\.|num_batches_tracked$/,
    },
  );
}
