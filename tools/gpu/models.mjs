// The models that the checks compare with the CPU: one of each family that runs on a GPU, and det's defaults.
//   profile  the works that profile.mjs times
//   peer     the works that benchmark.mjs times beside PyTorch, which needs the model in peer_rows.py
//   size     where the timed size is not 640
//   alias    what PyTorch's weights load as, where they cannot under the model's own name
//   config   the options for the comparison
//   tiny     more of them, which make the model small enough for the emulation, at `tinySize` or else 128

const both = ['detect', 'train'];
const regions = { proposals: 40, trainingProposals: 60, sampledRegions: 16 };
const fpn = { channels: 16 };
const twoStage = { ...regions, ...fpn, headWidth: 32 };
const lite = { model: 'fcos-resnet18-fpn', config: { channels: 96, depth: 2 } };

export const models = [
  { name: 'retinanet-resnet50-fpn', profile: both, peer: both, tiny: fpn },
  { name: 'faster-rcnn-resnet50-fpn', profile: both, peer: both, tiny: twoStage },
  { name: 'detr-resnet50', profile: both, peer: ['detect'], tiny: { channels: 32, hidden: 32 } },
  { name: 'fcos-resnet18-fpn-lite', profile: both, peer: ['train'], size: 512, alias: lite },
  { name: 'gfl-resnet18-lite', profile: both, size: 512, tiny: fpn },
  { name: 'rt-detr-v2-resnet18', profile: both, tiny: { channels: 32, encoderChannels: 32, queries: 50 } },
  { name: 'd-fine-n', profile: both, tiny: { channels: 32, encoderChannels: 32, queries: 50 } },
  { name: 'yolo26n', profile: both },
  { name: 'yolov8-resnet18-seg' },
  // Any smaller, its last norms see so few values that a nudge of the weights changes the CPU's gradient entirely.
  { name: 'ssdlite320-mobilenet-v3', profile: both, size: 320, tinySize: 320 },
  { name: 'mask-rcnn-resnet18-fpn', profile: ['detect'], tiny: { ...twoStage, maskChannels: 16 } },
  { name: 'yolov3-resnet18' },
  { name: 'ssd300-resnet18' },
  { name: 'centernet-resnet18' },
  { name: 'r-fcn-resnet18', tiny: regions },
  { name: 'dssd513-resnet18', tiny: fpn },
  { name: 'yolov2-resnet18' },
  { name: 'yolo9000-resnet18' },
  // With two predictors in a cell, rounding can change which answers for an object, and with it 40% of the gradient.
  { name: 'yolov1-resnet18', config: { boxesPerCell: 1 }, tinySize: 192 },
  { name: 'fast-rcnn-resnet18', tiny: regions },
  { name: 'spp-net-resnet18', tiny: regions },
  // R-CNN runs its backbone on each region, which with the paper's counts would keep the CPU for minutes.
  { name: 'rcnn-resnet18', config: { proposals: 40, sampledRegions: 4 } },
  { name: 'overfeat-resnet18' },
  { name: 'dpm-resnet18' },
];
