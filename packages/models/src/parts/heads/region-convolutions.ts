import { type BatchNorm, Conv2d, type Tensor } from '@det/core';

export interface RegionConvolutionOptions {
  width: number;
  depth: number;
  /** Makes the norm that follows each convolution. */
  createNorm?: (channels: number) => BatchNorm;
}

/** 3×3 convolutions with ReLUs, for pooled regions. */
export const regionConvolutions = (
  inputs: number,
  { width, depth, createNorm }: RegionConvolutionOptions,
): Conv2d[] =>
  Array.from(
    { length: depth },
    (_, layer) =>
      new Conv2d(layer === 0 ? inputs : width, width, 3, { norm: createNorm?.(width), activation: 'relu' }),
  );

/** Passes `pooled` [N·R, H, W, C] through the layers. `padding` says which regions are real. */
export const convolveRegions = (
  layers: readonly Conv2d[],
  pooled: Tensor,
  padding: Parameters<Conv2d['forwardPadded']>[1],
): Tensor => layers.reduce((x, layer) => layer.forwardPadded(x, padding), pooled);
