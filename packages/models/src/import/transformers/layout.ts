// How the transformers library names its detectors' tensors.
import type { Backbone } from '../../network/backbone.ts';
import type { Preprocessing } from '../../network/preprocessing.ts';
import { type Rule, rename } from '../rename.ts';

/** What a file's shapes tell. */
export interface StoredShapes {
  has(name: string): boolean;
  /** The extent of a tensor's first axis. It throws if there is no such tensor. */
  rows(name: string): number;
  /** A tensor's values, for the few that hold settings. It throws as `rows` does. */
  values(name: string): ArrayLike<number>;
  /** The length of the list of layers with this name. */
  count(list: string): number;
}

/** How the library stores one family's detector. */
export interface TransformersLayout {
  /** The values of `model_type` whose files have its tensors. */
  modelTypes: string[];
  /** From the names in a running model's `state_dict` to those in published files. */
  aliases: readonly Rule[];
  /** The file's name for what the backbone calls `name`. */
  backboneName(backbone: Backbone, name: string, has: StoredShapes['has']): string;
  /** From det's other names to the file's. */
  names: readonly Rule[];
  /** The tensor whose length gives the number of classes, and how. */
  classBias: string;
  classCount(biases: number): number;
  /** The number of attention heads, where the shapes tell it. */
  headsOf?(file: StoredShapes): number | undefined;
  /** The architecture's options, from the shapes and from what only config.json tells. */
  configOf(file: StoredShapes, told: { heads?: number; queries?: number }): { channels: number };
  /** The options of config.json that change the result but no shape, with the one value that det computes. */
  assumed: Record<string, unknown>;
  /** More of those, whose values follow from the shapes. */
  assumedOf?(file: StoredShapes): Record<string, unknown>;
  /** The defaults of its image processor. */
  preprocessing: Pick<Preprocessing, 'size'> & Partial<Preprocessing>;
}

/** The aliases that every family has. */
export const layerAliases: readonly Rule[] = [
  [/\.o_proj\./, '.out_proj.'],
  [/\.mlp\.fc/, '.fc'],
];

const statisticsNames: readonly Rule[] = [
  [/\.mean$/, '.running_mean'],
  [/\.variance$/, '.running_var'],
];

/** For the parts of a transformer's layer, and for batch norm. */
export const layerNames: readonly Rule[] = [
  [/\.selfAttention\./, '.self_attn.'],
  [/\.crossAttention\./, '.encoder_attn.'],
  [/_attn\.norm/, '_attn_layer_norm'],
  [/_attn\.(q|k|v)(uery|ey|alue)\./, '_attn.$1_proj.'],
  [/_attn\.output\./, '_attn.out_proj.'],
  [/feedForward\.hidden/, 'fc1'],
  [/feedForward\.output/, 'fc2'],
  [/feedForward\.norm/, 'final_layer_norm'],
  ...statisticsNames,
];

/** A variable of det's ResNet in the library's own ResNet, or in its ResNet-D. */
export function resNetName(name: string, isD: boolean): string {
  const layer = name
    .replace(/^stem\./, isD ? 'embedder.embedder.0.' : 'embedder.embedder.')
    .replace(/^deepStem\.(\d)/, (_, index) => `embedder.embedder.${Number(index) + 1}`);
  return rename(layer, [
    // Pooling comes first in the shortcuts that halve the map.
    [/^(stages\.[1-3]\.0\.shortcut)/, isD ? '$1.1' : '$1'],
    [/\.layers\./, '.layer.'],
    [/^stages\.(\d)\./, 'encoder.stages.$1.layers.'],
    [/(?<!\.norm)\.weight$/, '.convolution.weight'],
    [/\.norm\./, '.normalization.'],
    ...statisticsNames,
  ]);
}
