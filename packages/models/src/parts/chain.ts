import type { Tensor } from '@det/core';

/** Passes a map [N, H, W, C] through each of the layers in turn. */
export const applyLayers = (layers: readonly { forward(map: Tensor): Tensor }[], map: Tensor): Tensor =>
  layers.reduce((x, layer) => layer.forward(x), map);
