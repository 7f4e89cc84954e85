import type { Backbone } from '../../network/backbone.ts';
import type { Network } from '../../network/network.ts';
import type { Convention, WeightFile } from '../../weights/assign.ts';
import { type Rule, rename, renameAll } from '../rename.ts';

/** Renames whatever lies under one path. */
export const under = (path: string, name: string): Rule => [
  new RegExp(`^${path.replaceAll('.', '\\.')}(?=\\.)`),
  name,
];

/** torchvision keeps a convolution and any norm as entries 0 and 1 of a list. These rename det's layer at `pattern`. */
export const withNorm = (pattern: string, list: string): Rule[] => [
  [new RegExp(`^${pattern}\\.norm\\.mean`), `${list}.1.running_mean`],
  [new RegExp(`^${pattern}\\.norm\\.variance`), `${list}.1.running_var`],
  [new RegExp(`^${pattern}\\.norm`), `${list}.1`],
  [new RegExp(`^${pattern}`), `${list}.0`],
];

/** How torchvision stores one family's detector. */
export interface TorchvisionLayout {
  /** The rules from det's names to torchvision's. */
  names: readonly Rule[] | ((config: Record<string, unknown>) => readonly Rule[]);
  /** The rules from the names that its earlier versions wrote to today's. */
  formerNames?: readonly Rule[];
  /** The tensor whose length gives the number of classes, and how. */
  classBias: string;
  classCount(biases: number, anchors: number): number;
  /** Where `anchorRatios` shapes its anchors: the tensor with four values for each of a cell's, and their sizes on a level. */
  anchors?: { boxBias: string; sizes(tensors: WeightFile['tensors']): number };
  /** Whether its label 0, the background, is a class like any other, as it is where scores are sigmoids. */
  scoresBackground?: boolean;
  /** The options that torchvision fixes, whatever the image size. */
  config: object;
  /** The options that only a file's shapes tell. */
  configOf?(tensors: WeightFile['tensors']): object;
  /** The input that its weights expect, where that is not the backbone's. */
  normalisation?: Backbone['normalisation'];
  /** How it resizes, where the model has no fixed size and does not take the usual 800 to 1333. */
  sides?: { size: number; shorterSide: number };
}

const pyramidNames: Rule[] = [
  ...withNorm('neck\\.laterals\\.(\\d)', 'backbone.fpn.inner_blocks.$1'),
  ...withNorm('neck\\.outputs\\.(\\d)', 'backbone.fpn.layer_blocks.$1'),
  [/^neck\.top\.0/, 'backbone.fpn.extra_blocks.p6'],
  [/^neck\.top\.1/, 'backbone.fpn.extra_blocks.p7'],
];

const formerPyramidName: Rule = [/^(backbone\.fpn\.\w+_blocks\.\d)\.(weight|bias)$/, '$1.0.$2'];

/** A file's tensors under the names that today's torchvision gives them. */
export function withPresentNames(
  tensors: WeightFile['tensors'],
  layout: TorchvisionLayout,
): WeightFile['tensors'] {
  return renameAll(tensors, [formerPyramidName, ...(layout.formerNames ?? [])]);
}

/** The pyramid's width, by a file's shapes. */
export const pyramidChannels = (tensors: WeightFile['tensors']): number | undefined =>
  tensors.get('backbone.fpn.layer_blocks.0.0.weight')?.shape[0];

/** The names and layout of the `state_dict` of torchvision's form of `network`. */
export function torchvisionConvention(network: Network, { names }: TorchvisionLayout): Convention {
  const rules = [...(typeof names === 'function' ? names({ ...network.config }) : names), ...pyramidNames];
  return {
    nameOf(name) {
      const inBackbone = /^backbone\.(.*)/.exec(name);
      return rename(
        inBackbone ? `backbone.body.${network.backbone.publishedName(inBackbone[1])}` : name,
        rules,
      );
    },
    channelsFirst: true,
    spare: /num_batches_tracked$/,
  };
}
