import type { TorchvisionLayout } from '../../weights/torchvision.ts';

export const fasterRcnnLayout: TorchvisionLayout = {
  names: [
    [/^rpn\.hidden/, 'rpn.head.conv.0.0'],
    [/^rpn\.objectness/, 'rpn.head.cls_logits'],
    [/^rpn\.deltas/, 'rpn.head.bbox_pred'],
    [/^head\.hidden\.0/, 'roi_heads.box_head.fc6'],
    [/^head\.hidden\.1/, 'roi_heads.box_head.fc7'],
    [/^head\.classifier/, 'roi_heads.box_predictor.cls_score'],
    [/^head\.deltas/, 'roi_heads.box_predictor.bbox_pred'],
  ],
  classBias: 'roi_heads.box_predictor.cls_score.bias',
  classCount: (biases) => biases - 1,
  config: { smallestAnchor: 32, proposals: 1000, trainingProposals: 2000, sampledRegions: 512 },
};
