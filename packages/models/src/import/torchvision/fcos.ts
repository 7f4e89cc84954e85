import type { Rule } from '../rename.ts';
import type { TorchvisionLayout } from './layout.ts';

const depth = 4;

/** A head's hidden layers are one sequence: convolution, norm, ReLU, and so on. */
const hiddenNames = (subnet: string, head: string): Rule[] =>
  Array.from({ length: depth }).flatMap((_, layer) => [
    [new RegExp(`^${subnet}\\.hidden\\.${layer}`), `head.${head}.conv.${3 * layer}`],
    [new RegExp(`^${subnet}\\.norms\\.${layer}`), `head.${head}.conv.${3 * layer + 1}`],
  ]);

export const fcosLayout: TorchvisionLayout = {
  names: [
    ...hiddenNames('classSubnet', 'classification_head'),
    ...hiddenNames('boxSubnet', 'regression_head'),
    [/^classSubnet\.output/, 'head.classification_head.cls_logits'],
    [/^boxSubnet\.output/, 'head.regression_head.bbox_reg'],
    [/^centreness\.output/, 'head.regression_head.bbox_ctrness'],
  ],
  classBias: 'head.classification_head.cls_logits.bias',
  classCount: (biases) => biases,
  scoresBackground: true,
  config: { depth, nms: 0.6 },
};
