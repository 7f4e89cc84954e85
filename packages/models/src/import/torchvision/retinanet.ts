import type { Rule } from '../rename.ts';
import { pyramidChannels, type TorchvisionLayout, withNorm } from './layout.ts';

export const retinaNetLayout: TorchvisionLayout = {
  names: [
    ...withNorm('classSubnet\\.hidden\\.(\\d)', 'head.classification_head.conv.$1'),
    [/^classSubnet\.output/, 'head.classification_head.cls_logits'],
    ...withNorm('boxSubnet\\.hidden\\.(\\d)', 'head.regression_head.conv.$1'),
    [/^boxSubnet\.output/, 'head.regression_head.bbox_reg'],
  ],
  // The ReLUs once had places in the list of layers.
  formerNames: [0, 1, 2, 3].map(
    (layer): Rule => [
      new RegExp(`^(head\\.\\w+\\.conv)\\.${2 * layer}\\.(weight|bias)$`),
      `$1.${layer}.0.$2`,
    ],
  ),
  classBias: 'head.classification_head.cls_logits.bias',
  classCount: (biases, anchors) => biases / anchors,
  anchors: { boxBias: 'head.regression_head.bbox_reg.bias', sizes: () => 3 },
  scoresBackground: true,
  config: {},
  configOf(tensors) {
    const norm = tensors.has('head.classification_head.conv.0.1.weight');
    return { channels: pyramidChannels(tensors), norm, version: norm ? 2 : 1 };
  },
};
