import type { TorchvisionLayout } from '../../weights/torchvision.ts';

export const retinaNetLayout: TorchvisionLayout = {
  names: [
    [/^classSubnet\.hidden\.(\d)/, 'head.classification_head.conv.$1.0'],
    [/^classSubnet\.output/, 'head.classification_head.cls_logits'],
    [/^boxSubnet\.hidden\.(\d)/, 'head.regression_head.conv.$1.0'],
    [/^boxSubnet\.output/, 'head.regression_head.bbox_reg'],
  ],
  classBias: 'head.classification_head.cls_logits.bias',
  classCount: (biases) => biases / 9,
  config: { channels: 256, norm: false },
};
