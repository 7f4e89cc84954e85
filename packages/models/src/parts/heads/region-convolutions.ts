import { type BatchNorm, Conv2d, concat, type Tensor } from '@det/core';
import type { Predictions, Regions } from '../../network/network.ts';

export interface RegionConvolutionOptions {
  /** Each convolution's channels. */
  width: number;
  /** How many convolutions there are. */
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

/** Detections go through a head this many at a time, so that its memory does not follow `maxDetections`. */
const detectionsAtOnce = 100;

/** Joins what `head` gives, as [N, K, …], for each group of the detections. */
export function mapDetections(
  found: Predictions,
  head: (group: Regions & { classes: Tensor }) => Tensor,
): Tensor {
  const [, rows] = found.classes.shape;
  const groups = Array.from({ length: Math.ceil(rows / detectionsAtOnce) }, (_, group) => {
    const [start, end] = [group * detectionsAtOnce, Math.min((group + 1) * detectionsAtOnce, rows)];
    const [boxes, classes] = [found.boxes, found.classes].map((all) => all.slice(1, start, end));
    return head({ boxes, classes, valid: classes.greaterEqual(0) });
  });
  return concat(groups, 1);
}
