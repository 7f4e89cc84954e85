import { unitNormalisation } from '../../network/backbone.ts';
import { planV3 } from '../../parts/backbones/mobilenet-plans.ts';
import type { Rule } from '../rename.ts';
import { type TorchvisionLayout, under, withNorm } from './layout.ts';
import { type MobileNetPlaces, mobileNetNames } from './mobilenet.ts';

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
  config: { scales: 'coco', minNegatives: 0, nms: 0.45 },
  normalisation: { mean: [0.48235, 0.45882, 0.40784].map((value) => value * 255), deviation: [1, 1, 1] },
};

/** SSDLite cuts MobileNet's list of layers in two, after the expansion of the block at this place in it. */
const cut = 13;

const placeOf: MobileNetPlaces = (place, layer) => {
  if (place === cut) return layer === 0 ? `backbone.features.0.${cut}` : `backbone.features.1.0.${layer}`;
  const part = place < cut ? `backbone.features.0.${place}` : `backbone.features.1.${place - cut}`;
  return layer === undefined ? part : `${part}.block.${layer}`;
};

const lastLayer = 'backbone.features.1.3';

export const ssdLiteLayout: TorchvisionLayout = {
  names: [
    ...mobileNetNames(placeOf),
    ...withNorm('neck\\.blocks\\.(\\d)\\.(\\d)', 'backbone.extra.$1.$2'),
    ...Object.entries(heads).flatMap(([field, head]): Rule[] => [
      ...withNorm(`${field}\\.(\\d)\\.depthwise`, `head.${head}.module_list.$1.0`),
      [new RegExp(`^${field}\\.(\\d)\\.output`), `head.${head}.module_list.$1.1`],
    ]),
  ],
  classBias: 'head.classification_head.module_list.0.1.bias',
  classCount: (biases) => biases / 6 - 1,
  config: { finestStride: 16, epsilon: 1e-3, minNegatives: 0, nms: 0.55 },
  // The COCO weights have the reduced tail, and a model that began from an ImageNet backbone has the whole one.
  configOf: (tensors) => ({
    reducedTail: tensors.get(`${lastLayer}.0.weight`)?.shape[0] === planV3(true).last,
  }),
  normalisation: unitNormalisation,
};
