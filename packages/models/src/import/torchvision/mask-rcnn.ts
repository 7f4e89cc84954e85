import type { Rule } from '../rename.ts';
import { fasterRcnnLayout } from './faster-rcnn.ts';
import { type TorchvisionLayout, withNorm } from './layout.ts';

const doubling = 'roi_heads.mask_predictor.conv5_mask';

export const maskRcnnLayout: TorchvisionLayout = {
  ...fasterRcnnLayout,
  names: (config) => [
    ...fasterRcnnLayout.names(config),
    ...withNorm('maskHead\\.hidden\\.(\\d+)', 'roi_heads.mask_head.$1'),
    [/^maskHead\.doubling/, doubling],
    [/^maskHead\.predictor/, 'roi_heads.mask_predictor.mask_fcn_logits'],
  ],
  formerNames: [
    ...fasterRcnnLayout.formerNames,
    ...[0, 1, 2, 3].map(
      (layer): Rule => [
        new RegExp(`^roi_heads\\.mask_head\\.mask_fcn${layer + 1}`),
        `roi_heads.mask_head.${layer}.0`,
      ],
    ),
  ],
  config: { ...fasterRcnnLayout.config, maskRegions: 128, aligned: false },
  configOf: (tensors) => ({
    ...fasterRcnnLayout.configOf(tensors),
    maskChannels: tensors.get('roi_heads.mask_head.0.0.weight')?.shape[0],
  }),
};
