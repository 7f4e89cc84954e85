// Other uses of a backbone's layers after stride 16: on regions, and without their stride.
import { concat, full, type Tensor } from '@det/core';
import type { Backbone } from './backbone.ts';

/** Applies the backbone's last stage to `map` [N, H, W, C], which may be a batch of pooled regions. */
export function applyLastStage(backbone: Backbone, map: Tensor): Tensor {
  if (backbone.lastStage) return backbone.lastStage(map);
  throw new Error('This backbone cannot run its last stage alone. Give it a `lastStage`, or choose another.');
}

/** The map as it is, and then moved one pixel towards the start of `axis`, as one batch. */
function withShifted(map: Tensor, axis: number): Tensor {
  const rest = map.slice(axis, 1, map.shape[axis]);
  return concat([map, concat([rest, full(map.shape.with(axis, 1), 0)], axis)], 0);
}

/**
 * The last stage without its stride and with its later filters dilated by 2 (à trous), so that `map` [N, H, W, C]
 * keeps its sides. It runs as shift-and-stitch (Long et al., 2015): the stage itself on four shifts of the map,
 * interleaved. That suits any backbone and keeps the fast undilated convolutions. It differs from dilated filters
 * only in that a shift takes the row or column that it drops for padding.
 */
export function applyDilatedLastStage(backbone: Backbone, map: Tensor): Tensor {
  const phases = applyLastStage(backbone, withShifted(withShifted(map, 2), 1));
  const [[batch], [, rows, columns, channels]] = [map.shape, phases.shape];
  return phases
    .reshape([2, 2, batch * rows, columns, channels])
    .transpose([2, 0, 3, 1, 4])
    .reshape([batch, 2 * rows, 2 * columns, channels]);
}
