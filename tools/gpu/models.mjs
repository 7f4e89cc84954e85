// The models that the checks run, at least one of each family that runs on a GPU. A model joins with one line.
//   profile  the works that profile.mjs times
//   peer     the works that benchmark.mjs times beside PyTorch, which needs the model in peer_rows.py
//   alias    the name and options under which PyTorch's weights load, where the model's own name has none
//   config   the options of the comparison with the CPU
//   tiny     more of them, for the emulation

const both = ['detect', 'train'];
const fewRegions = { proposals: 40, trainingProposals: 60, sampledRegions: 16 };

export const models = [
  { name: 'retinanet-resnet50-fpn', profile: both, peer: both, tiny: { channels: 16 } },
  {
    name: 'faster-rcnn-resnet50-fpn',
    profile: both,
    peer: both,
    tiny: { channels: 16, headWidth: 32, ...fewRegions },
  },
  { name: 'detr-resnet50', profile: both, peer: ['detect'] },
  {
    name: 'fcos-resnet18-fpn-lite',
    profile: both,
    peer: ['train'],
    alias: { model: 'fcos-resnet18-fpn', size: 512, config: { channels: 96, depth: 2 } },
  },
];
