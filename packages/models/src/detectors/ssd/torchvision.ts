import { unitNormalisation } from '../../backbones/mobilenet.ts';
import { planV3 } from '../../backbones/mobilenet-plans.ts';
import type { TorchvisionLayout } from '../../weights/torchvision.ts';

type Rule = TorchvisionLayout['names'][number];

/** Renames whatever lies under one path. */
const under = (path: string, name: string): Rule => [
  new RegExp(`^${path.replaceAll('.', '\\.')}(?=\\.)`),
  name,
];

const heads = { classPredictors: 'classification_head', boxPredictors: 'regression_head' };

export const ssd300Layout: TorchvisionLayout = {
  names: [
    // conv5 is filed with the extras, behind its pooling.
    ...[24, 26, 28].map((index) =>
      under(`backbone.body.features.${index}`, `backbone.extra.0.${index - 23}`),
    ),
    under('backbone.body', 'backbone'),
    [/^neck\.scale/, 'backbone.scale_weight'],
    ...[0, 1].map((index) => under(`neck.dense.${index}`, `backbone.extra.0.7.${2 * index + 1}`)),
    ...[0, 1, 2, 3].flatMap((block) =>
      [0, 1].map((index) =>
        under(`neck.extras.blocks.${block}.${index}`, `backbone.extra.${block + 1}.${2 * index}`),
      ),
    ),
    ...Object.entries(heads).map(
      ([field, head]): Rule => [new RegExp(`^${field}\\.(\\d)\\.output`), `head.${head}.module_list.$1`],
    ),
  ],
  classBias: 'head.classification_head.module_list.0.bias',
  classCount: (biases) => biases / 4 - 1,
  config: { scales: 'coco', minNegatives: 0 },
  normalisation: { mean: [0.48235, 0.45882, 0.40784].map((value) => value * 255), deviation: [1, 1, 1] },
};

/** torchvision keeps a convolution and its norm as entries 0 and 1 of a list. These two rules rename timm's pair. */
const timmPair = (convolution: string, norm: string, list: string): Rule[] => [
  under(`backbone.body.${convolution}`, `${list}.0`),
  under(`backbone.body.${norm}`, `${list}.1`),
];

/** These rename one of det's own layers, which `pattern` matches. */
const ownPair = (pattern: string, list: string): Rule[] => [
  [new RegExp(`^${pattern}\\.norm\\.mean`), `${list}.1.running_mean`],
  [new RegExp(`^${pattern}\\.norm\\.variance`), `${list}.1.running_var`],
  [new RegExp(`^${pattern}\\.norm`), `${list}.1`],
  [new RegExp(`^${pattern}`), `${list}.0`],
];

/** SSDLite cuts MobileNet's list of layers in two, after the expansion of the block at this place in it. */
const cut = 13;

/** Where torchvision files one layer of the block at `place`. */
function mobileLayer(place: number, layer: number): string {
  if (place < cut) return `backbone.features.0.${place}.block.${layer}`;
  if (place > cut) return `backbone.features.1.${place - cut}.block.${layer}`;
  return layer === 0 ? `backbone.features.0.${cut}` : `backbone.features.1.0.${layer}`;
}

const mobileBlockNames = planV3()
  .stages.flatMap((plans, stage) =>
    plans.map((plan, index) => ({ ...plan, path: `blocks.${stage}.${index}` })),
  )
  .flatMap(({ path, expanded, excited }, index): Rule[] => {
    const at = (layer: number): string => mobileLayer(index + 1, layer);
    const pair = (convolution: string, norm: number, layer: number): Rule[] =>
      timmPair(`${path}.${convolution}`, `${path}.bn${norm}`, at(layer));
    if (!expanded) return [...pair('conv_dw', 1, 0), ...pair('conv_pw', 2, 1)];
    return [
      ...pair('conv_pw', 1, 0),
      ...pair('conv_dw', 2, 1),
      under(`backbone.body.${path}.se.conv_reduce`, `${at(2)}.fc1`),
      under(`backbone.body.${path}.se.conv_expand`, `${at(2)}.fc2`),
      ...pair('conv_pwl', 3, excited ? 3 : 2),
    ];
  });

const lastLayer = 'backbone.features.1.3';

export const ssdLiteLayout: TorchvisionLayout = {
  names: [
    ...timmPair('conv_stem', 'bn1', 'backbone.features.0.0'),
    ...mobileBlockNames,
    ...timmPair('blocks.6.0.conv', 'blocks.6.0.bn1', lastLayer),
    ...ownPair('neck\\.blocks\\.(\\d)\\.(\\d)', 'backbone.extra.$1.$2'),
    ...Object.entries(heads).flatMap(([field, head]): Rule[] => [
      ...ownPair(`${field}\\.(\\d)\\.depthwise`, `head.${head}.module_list.$1.0`),
      [new RegExp(`^${field}\\.(\\d)\\.output`), `head.${head}.module_list.$1.1`],
    ]),
  ],
  classBias: 'head.classification_head.module_list.0.1.bias',
  classCount: (biases) => biases / 6 - 1,
  config: { finestStride: 16, epsilon: 1e-3, minNegatives: 0 },
  // The COCO weights have the reduced tail, and a model that began from an ImageNet backbone has the whole one.
  configOf: (tensors) => ({
    reducedTail: tensors.get(`${lastLayer}.0.weight`)?.shape[0] === planV3(true).last,
  }),
  normalisation: unitNormalisation,
};
