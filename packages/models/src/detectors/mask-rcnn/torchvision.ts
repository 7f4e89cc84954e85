import type { TorchvisionLayout } from '../../weights/torchvision.ts';
import { fasterRcnnLayout } from '../faster-rcnn/torchvision.ts';

const doubling = 'roi_heads.mask_predictor.conv5_mask';

export const maskRcnnLayout: TorchvisionLayout = {
  ...fasterRcnnLayout,
  names: [
    ...fasterRcnnLayout.names,
    [/^maskHead\.hidden\.(\d+)/, 'roi_heads.mask_head.$1.0'],
    [/^maskHead\.doubling/, doubling],
    [/^maskHead\.predictor/, 'roi_heads.mask_predictor.mask_fcn_logits'],
  ],
  config: { ...fasterRcnnLayout.config, maskRegions: 128, aligned: false },
  configOf: (tensors) => ({ maskChannels: tensors.get(`${doubling}.bias`)?.data.length }),
};
