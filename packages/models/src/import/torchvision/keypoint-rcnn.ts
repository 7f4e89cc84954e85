import { cocoKeypoints, numberedKeypoints } from '../../fields/keypoint-layout.ts';
import type { Rule } from '../rename.ts';
import { fasterRcnnLayout } from './faster-rcnn.ts';
import type { TorchvisionLayout } from './layout.ts';

const predictor = 'roi_heads.keypoint_predictor.kps_score_lowres';
const hidden = /^roi_heads\.keypoint_head\.\d+\.weight$/;

/** The file has no names. torchvision's default, 17 points, stands for COCO's. */
const pointsOf = (count: number) =>
  count === cocoKeypoints.names.length ? cocoKeypoints : numberedKeypoints(count);

export const keypointRcnnLayout: TorchvisionLayout = {
  ...fasterRcnnLayout,
  names: (config) => [
    ...fasterRcnnLayout.names(config),
    // The ReLUs have places in the list of layers.
    ...Array.from(
      { length: Number(config.keypointDepth) },
      (_, layer): Rule => [
        new RegExp(`^keypointHead\\.hidden\\.${layer}(?=\\.)`),
        `roi_heads.keypoint_head.${2 * layer}`,
      ],
    ),
    [/^keypointHead/, predictor],
  ],
  config: { ...fasterRcnnLayout.config, keypointRegions: 128, aligned: false },
  configOf: (tensors) => ({
    ...fasterRcnnLayout.configOf(tensors),
    keypointChannels: tensors.get(`${predictor}.weight`)?.shape[0],
    keypointDepth: [...tensors.keys()].filter((name) => hidden.test(name)).length || undefined,
    keypoints: pointsOf(tensors.get(`${predictor}.bias`)?.data.length ?? 1),
  }),
};
