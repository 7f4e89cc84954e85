import type { Primitive } from '../graph/primitive.ts';
import { checkShape } from '../graph/shape.ts';
import { expectTensor, Tensor } from '../graph/tensor.ts';
import { channelsOfBin } from './roi-pool.ts';

export interface RoiAlignOptions {
  /** The side of the output, in bins. */
  size: number;
  /** For each map, its pixels to one pixel of the image. */
  scales: readonly number[];
  /** Samples along a bin's side. With 0, about one a pixel. */
  samples?: number;
  /** Whether pixel centres lie at half-integers. torchvision's detectors were trained without. */
  aligned?: boolean;
  /** Position-sensitive: the maps have C channels for each bin in turn, row by row, and a bin reads its own. */
  sensitive?: boolean;
}

const firstMap = 2;

const aligning: Primitive = {
  kind: 'kernel',
  name: 'roiAlign',
  gradient(gradient, node, index) {
    if (index < firstMap) return undefined;
    const level = index - firstMap;
    return new Tensor(
      { kind: 'kernel', name: 'roiAlignGradient' },
      [node.input(0), node.input(1), gradient],
      node.input(index).shape,
      'f32',
      { ...node.attributes, level, scale: (node.attributes.scales as number[])[level] },
    );
  },
};

/**
 * Pools each of `boxes` [N, R, 4], in image pixels, from the map [N, H, W, C] that `levels` i32 [N, R] names for
 * it, giving [N·R, size, size, C]. A negative level costs nothing and gives zeros. The boxes get no gradient.
 */
export function roiAlign(
  maps: readonly Tensor[],
  boxes: Tensor,
  levels: Tensor,
  options: RoiAlignOptions,
): Tensor {
  const { size, scales, samples = 2, aligned = true, sensitive = false } = options;
  const [batch, regions] = expectTensor('roiAlign', 'boxes', boxes, 'f32', [-1, -1, 4]);
  expectTensor('roiAlign', 'levels', levels, 'i32', [batch, regions]);
  if (maps.length === 0 || scales.length !== maps.length) {
    throw new Error(
      `roiAlign: expected maps with one scale each, but got ${maps.length} and ${scales.length}`,
    );
  }
  const channels = maps[0].shape[3] ?? -1;
  for (const map of maps) expectTensor('roiAlign', 'each map', map, 'f32', [batch, -1, -1, channels]);
  const own = sensitive ? channelsOfBin('roiAlign', channels, size * size) : channels;
  const shape = checkShape('roiAlign', [batch * regions, size, size, own]);
  return new Tensor(aligning, [boxes, levels, ...maps], shape, 'f32', {
    scales,
    samples,
    aligned: Number(aligned),
    sensitive: Number(sensitive),
  });
}
