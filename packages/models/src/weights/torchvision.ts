import type { Network } from '../network.ts';
import type { Convention } from './assign.ts';

/** How torchvision stores one family's detector. */
export interface TorchvisionLayout {
  /** Replacements that turn det's names for the heads into torchvision's. */
  names: readonly (readonly [RegExp, string])[];
  /** The tensor whose length gives the number of classes, and how. */
  classBias: string;
  classCount(biases: number): number;
  /** The options that torchvision fixes, whatever the image size. */
  config: object;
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
      if (inBackbone) return `backbone.body.${network.backbone.publishedName(inBackbone[1])}`;
      const rule = [...pyramidNames, ...layout.names].find(([pattern]) => pattern.test(name));
      return rule ? name.replace(...rule) : name;
    },
    channelsFirst: true,
    spare: /num_batches_tracked$/,
  };
}
