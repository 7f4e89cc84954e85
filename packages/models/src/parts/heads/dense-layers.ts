import { Linear, type Shape, type Tensor } from '@det/core';
import { z } from 'zod';
import { dropOut } from '../dropout.ts';

/** The sampling of anchors and of regions takes the streams before this one. */
const firstDropoutStream = 2;

/** The width of fc6 and fc7, and the share of their outputs that training drops, for an architecture's schema. */
export const denseLayerOptions = (defaults: { headWidth: number; dropout: number }) => ({
  /** The width of the head's two dense layers. */
  headWidth: z.int().min(1).max(16_384).default(defaults.headWidth),
  /** The share of those layers' outputs that training drops. */
  dropout: z.number().min(0).lt(1).default(defaults.dropout),
});

/** fc6 and fc7, for regions whose features have the shape `pooled`. */
export const denseLayers = (pooled: Shape, width: number): Linear[] => [
  new Linear(pooled, width),
  new Linear(width, width),
];

export interface DenseOptions {
  /** i32 [N]: only so many of each image's rows are computed. It has no gradient, so it is for detection. */
  count?: Tensor;
  /** The share of values that each layer drops, where there are `seeds` i32 [N]. */
  dropout?: number;
  /** i32 [N]: decides what each image drops. */
  seeds?: Tensor;
}

/** Passes [N·R, …] through each layer and a ReLU, giving [N·R, width]. */
export const applyDense = (
  layers: readonly Linear[],
  pooled: Tensor,
  { count, dropout = 0, seeds }: DenseOptions = {},
): Tensor =>
  layers.reduce((x, layer, index) => {
    const y = layer.forward(x, count).relu();
    return seeds ? dropOut(y, dropout, seeds, firstDropoutStream + index) : y;
  }, pooled);
