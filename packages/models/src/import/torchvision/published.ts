import { torchvisionFile } from '../../weights/sources.ts';
import type { PretrainedModel } from '../published.ts';

const torchvision = (
  file: string,
  mebibytes: number,
  published: PretrainedModel['published'],
  own: Pick<PretrainedModel, 'config' | 'threshold'> = {},
): PretrainedModel => ({
  publisher: 'torchvision',
  licence: 'BSD-3-Clause',
  published,
  checkedWith: 'seeded weights',
  weights: torchvisionFile(file, mebibytes),
  ...own,
});

/** These were trained before torchvision's frozen batch norm had an epsilon. */
const noEpsilon = { epsilon: 0 };

export const torchvisionModels: Record<string, PretrainedModel> = {
  'faster-rcnn-resnet50-fpn': torchvision(
    'fasterrcnn_resnet50_fpn_coco-258fb6c6',
    159.743,
    { ap: 0.37 },
    { config: noEpsilon, threshold: 0.8 },
  ),
  'faster-rcnn-resnet50-fpn-v2': torchvision(
    'fasterrcnn_resnet50_fpn_v2_coco-dd69338a',
    167.104,
    { ap: 0.467 },
    { threshold: 0.9 },
  ),
  'faster-rcnn-mobilenet-v3-fpn': torchvision('fasterrcnn_mobilenet_v3_large_fpn-fb6a3cc7', 74.239, {
    ap: 0.328,
  }),
  'faster-rcnn-mobilenet-v3-320-fpn': torchvision('fasterrcnn_mobilenet_v3_large_320_fpn-907ea3f9', 74.239, {
    ap: 0.228,
  }),
  'mask-rcnn-resnet50-fpn': torchvision(
    'maskrcnn_resnet50_fpn_coco-bf2d0c1e',
    169.84,
    { ap: 0.379, maskAp: 0.346 },
    { config: noEpsilon, threshold: 0.75 },
  ),
  'mask-rcnn-resnet50-fpn-v2': torchvision('maskrcnn_resnet50_fpn_v2_coco-73cbd019', 177.219, {
    ap: 0.474,
    maskAp: 0.418,
  }),
  'keypoint-rcnn-resnet50-fpn': torchvision(
    'keypointrcnn_resnet50_fpn_coco-fc266e95',
    226.054,
    { ap: 0.546, keypointAp: 0.65 },
    { config: noEpsilon, threshold: 0.75 },
  ),
  'retinanet-resnet50-fpn': torchvision(
    'retinanet_resnet50_fpn_coco-eeacb38b',
    130.267,
    { ap: 0.364 },
    { config: noEpsilon },
  ),
  'retinanet-resnet50-fpn-v2': torchvision('retinanet_resnet50_fpn_v2_coco-5905b1c5', 146.037, { ap: 0.415 }),
  'fcos-resnet50-fpn': torchvision('fcos_resnet50_fpn_coco-99b0c9b7', 123.608, { ap: 0.392 }),
  'ssd300-vgg16': torchvision('ssd300_vgg16_coco-b556d3b4', 135.988, { ap: 0.251 }),
  'ssdlite320-mobilenet-v3': torchvision('ssdlite320_mobilenet_v3_large_coco-a79551df', 13.418, {
    ap: 0.213,
  }),
};
