import { boxAreas, roiAlign, type Tensor, where } from '@det/core';
import type { FeatureShape } from '../backbones/backbone.ts';

/** A padded list of regions for each image. */
export interface Regions {
  /** [N, R, 4] */
  boxes: Tensor;
  /** [N, R]: 1 for a region and 0 for padding. */
  valid: Tensor;
}

/** A region of the size that ImageNet backbones are trained at belongs on the map of stride 16. */
const canonical = { side: 224, stride: 16 };

/** RoIAlign of each region from the level that suits its size, as [N·R, size, size, C]. Strides double by level. */
export function poolFromPyramid(
  maps: readonly Tensor[],
  features: readonly FeatureShape[],
  { boxes, valid }: Regions,
  { size, aligned }: { size: number; aligned: boolean },
): Tensor {
  const octaves = boxAreas(boxes).sqrt().div(canonical.side).log().mul(Math.LOG2E);
  const level = octaves
    .add(Math.log2(canonical.stride / features[0].stride) + 1e-6)
    .floor()
    .clamp(0, maps.length - 1);
  const scales = maps.map((_, index) => 1 / features[index].stride);
  return roiAlign(maps, boxes, where(valid, level, -1).cast('i32'), { size, scales, samples: 2, aligned });
}
