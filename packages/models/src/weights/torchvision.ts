import type { Backbone } from '../backbones/backbone.ts';
import type { Network } from '../network.ts';
import type { Convention, WeightFile } from './assign.ts';

/** How torchvision stores one family's detector. */
export interface TorchvisionLayout {
  /** Replacements that turn det's names for the heads into torchvision's. The first that fits wins. */
  names: readonly (readonly [RegExp, string])[];
  /** The tensor whose length gives the number of classes, and how. */
  classBias: string;
  classCount(biases: number): number;
  /** The options that torchvision fixes, whatever the image size. */
  config: object;
  /** The options that only a file's shapes tell. */
  configOf?(tensors: WeightFile['tensors']): object;
  /** The input that its weights expect, where that is not the backbone's. */
  normalisation?: Backbone['normalisation'];
}

const pyramidNames: TorchvisionLayout['names'] = [
  [/^neck\.laterals\.(\d)/, 'backbone.fpn.inner_blocks.$1.0'],
  [/^neck\.outputs\.(\d)/, 'backbone.fpn.layer_blocks.$1.0'],
  [/^neck\.top\.0/, 'backbone.fpn.extra_blocks.p6'],
  [/^neck\.top\.1/, 'backbone.fpn.extra_blocks.p7'],
];

/** The names and layout of the `state_dict` of torchvision's form of `network`. */
export function torchvisionConvention(network: Network, layout: TorchvisionLayout): Convention {
  return {
    nameOf(name) {
      const inBackbone = /^backbone\.(.*)/.exec(name);
      const key = inBackbone ? `backbone.body.${network.backbone.publishedName(inBackbone[1])}` : name;
      const rule = [...layout.names, ...pyramidNames].find(([pattern]) => pattern.test(key));
      return rule ? key.replace(...rule) : key;
    },
    channelsFirst: true,
    spare: /num_batches_tracked$/,
  };
}
