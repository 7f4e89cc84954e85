import type { WeightFile } from '../../weights/assign.ts';
import type { Rule } from '../rename.ts';
import { pyramidChannels, type TorchvisionLayout, withNorm } from './layout.ts';
import { mobileNetNames } from './mobilenet.ts';

const mobileNames = mobileNetNames(
  (place, layer) => `backbone.body.${place}${layer === undefined ? '' : `.block.${layer}`}`,
);

const fasterRcnnNames = ({ version, backbone }: Record<string, unknown>): Rule[] => [
  [/^rpn\.tower\.0/, 'rpn.head.conv.0.0'],
  [/^rpn\.hidden/, `rpn.head.conv.${version === 2 ? 1 : 0}.0`],
  [/^rpn\.objectness/, 'rpn.head.cls_logits'],
  [/^rpn\.deltas/, 'rpn.head.bbox_pred'],
  ...withNorm('head\\.convolutions\\.(\\d)', 'roi_heads.box_head.$1'),
  [/^head\.hidden\.0/, `roi_heads.box_head.${version === 2 ? 5 : 'fc6'}`],
  [/^head\.hidden\.1/, 'roi_heads.box_head.fc7'],
  [/^head\.classifier/, 'roi_heads.box_predictor.cls_score'],
  [/^head\.deltas/, 'roi_heads.box_predictor.bbox_pred'],
  ...(backbone === 'mobilenet-v3' ? mobileNames : []),
];

const isMobile = (tensors: WeightFile['tensors']): boolean => tensors.has('backbone.body.1.block.0.0.weight');

export const fasterRcnnLayout = {
  names: fasterRcnnNames,
  formerNames: [[/^rpn\.head\.conv\.(weight|bias)$/, 'rpn.head.conv.0.0.$1']] as Rule[],
  classBias: 'roi_heads.box_predictor.cls_score.bias',
  classCount: (biases: number) => biases - 1,
  anchors: {
    boxBias: 'rpn.head.bbox_pred.bias',
    sizes: (tensors: WeightFile['tensors']) => (isMobile(tensors) ? 5 : 1),
  },
  config: { smallestAnchor: 32, proposals: 1000, trainingProposals: 2000, sampledRegions: 512 },
  configOf: (tensors: WeightFile['tensors']): object => ({
    channels: pyramidChannels(tensors),
    headWidth: tensors.get('roi_heads.box_predictor.cls_score.weight')?.shape[1],
    ...(tensors.has('rpn.head.conv.1.0.weight') && { version: 2, frozenHeadNorm: true }),
    ...(isMobile(tensors) && { coarse: true, minObjectness: 0.05 }),
  }),
} satisfies TorchvisionLayout;

/** The MobileNet form for small images. Its file does not differ from the other's. */
export const fasterRcnn320Layout: TorchvisionLayout = {
  ...fasterRcnnLayout,
  config: { ...fasterRcnnLayout.config, proposals: 150 },
  sides: { size: 640, shorterSide: 320 },
};
