import { boxAreas, concat, full, maxPool2d, roiAlign, roiPool, type Tensor, where } from '@det/core';
import { z } from 'zod';
import type { FeatureShape } from '../network/backbone.ts';
import type { Regions } from '../network/network.ts';

/** How many regions each image has, as i32 [N]. */
export const countRegions = ({ valid }: Regions): Tensor => valid.sum(1).cast('i32');

/** Each image as its own one region, from their `sizes` [N, 2]. */
export const wholeImages = (sizes: Tensor): Regions => ({
  boxes: concat([full(sizes.shape, 0), sizes], 1).unsqueeze(1),
  valid: full([sizes.shape[0], 1], 1),
});

/**
 * How a region becomes bins: RoIPool's largest or mean of whole cells, crop-and-resize (bilinear samples at twice
 * the size, then the largest of each four), or RoIAlign.
 */
export const poolingSchema = z.enum(['max', 'average', 'crop', 'align']);

export type Pooling = z.output<typeof poolingSchema>;

/** Pools each region from one `map` [N, H, W, C] of this `stride`, as [N·R, size, size, C]. */
export function poolRegions(
  map: Tensor,
  { boxes, valid }: Regions,
  { stride, size, pooling }: { stride: number; size: number; pooling: Pooling },
): Tensor {
  const scale = 1 / stride;
  if (pooling === 'max' || pooling === 'average') {
    return roiPool(map, boxes, valid, { size, scale, average: pooling === 'average' });
  }
  const align = (side: number, samples: number): Tensor =>
    roiAlign([map], boxes, valid.sub(1).cast('i32'), { size: side, scales: [scale], samples });
  return pooling === 'crop' ? maxPool2d(align(2 * size, 1), 2) : align(size, 2);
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
