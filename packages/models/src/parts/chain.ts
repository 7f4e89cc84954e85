import type { Conv2d, Tensor } from '@det/core';

/** Passes a map [N, H, W, C] through each of the layers in turn. */
export const applyLayers = (layers: readonly Conv2d[], map: Tensor): Tensor =>
  layers.reduce((x, layer) => layer.forward(x), map);
