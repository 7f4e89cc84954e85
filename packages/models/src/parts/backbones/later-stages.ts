// Other uses of a backbone's later stages: on regions, and without their stride.
import { concat, DetError, type Tensor } from '@det/core';
import { nodesOf } from '@det/core/internal';
import type { Backbone } from '../../network/backbone.ts';
import { fitMap } from '../fit-map.ts';
import { trunkMaps } from './trunk.ts';

/** Applies the backbone's last stage to `map` [N, H, W, C], which may be a batch of pooled regions. */
export function applyLastStage(backbone: Backbone, map: Tensor): Tensor {
  if (backbone.lastStage) return backbone.lastStage(map);
  throw new DetError(
    'bad-option',
    'This backbone cannot run its last stage alone. Give it a `lastStage`, or choose another.',
    { option: 'backbone' },
  );
}

/**
 * What a stage of stride 2 gives without that stride and with its later filters dilated by 2 (à trous), so that `map`
 * [N, H, W, C] keeps its sides. It runs as shift-and-stitch (Long et al., 2015): `stage` makes one batch of its results
 * for four shifts of the map, which are interleaved. That suits any backbone and keeps the fast undilated convolutions. It
 * differs from dilated filters only in that a shift takes the row or column that it drops for padding.
 */
function shiftAndStitch(map: Tensor, stage: (shifts: Tensor[]) => Tensor): Tensor {
  const [batch, height, width] = map.shape;
  const shifted = (down: number, across: number): Tensor =>
    fitMap(map.slice(1, down, height).slice(2, across, width), height, width);
  const phases = stage([map, shifted(0, 1), shifted(1, 0), shifted(1, 1)]);
  const [, rows, columns, channels] = phases.shape;
  const stitched = phases
    .reshape([2, 2, batch * rows, columns, channels])
    .transpose([2, 0, 3, 1, 4])
    .reshape([batch, 2 * rows, 2 * columns, channels]);
  return fitMap(stitched, height, width);
}

/** The last stage, dilated: `map` [N, H, W, C] keeps its sides. */
export const applyDilatedLastStage = (backbone: Backbone, map: Tensor): Tensor =>
  shiftAndStitch(map, (shifts) => applyLastStage(backbone, concat(shifts, 0)));

/** What `output` would be if `other`, of the same shape, stood in the place of `input`. */
function retrace(output: Tensor, input: Tensor, other: Tensor): Tensor {
  const moved = new Map<Tensor | undefined, Tensor>([[input, other]]);
  for (const node of nodesOf([output])) {
    if (node.inputs.some((each) => moved.has(each)))
      moved.set(node, node.withInputs(node.inputs.map((each) => moved.get(each) ?? each)));
  }
  return moved.get(output) as Tensor;
}

/** The trunk with its own last stage dilated: [N, H, W, 3] → [N, H / 8, W / 8, C]. */
export function dilatedTrunkMap(backbone: Backbone, pixels: Tensor): Tensor {
  const [finer, trunk] = trunkMaps(backbone, pixels).slice(-2);
  return shiftAndStitch(finer, ([, ...shifts]) =>
    concat([trunk, ...shifts.map((shift) => retrace(trunk, finer, shift))], 0),
  );
}
