import { Conv2d, concat, gather, Module, maxPool2d, type Tensor } from '@det/core';
import type { FeatureShape } from '../../network/backbone.ts';
import type { Task } from '../../network/network.ts';
import { declarePointAxis } from '../../network/point-rows.ts';
import { cellCorners } from '../../parts/cells.ts';
import { applyLayers } from '../../parts/chain.ts';
import { priorBias } from '../../parts/focal.ts';
import { distanceBias } from '../../parts/heads/edge-distributions.ts';
import { markPicks } from '../../parts/picks.ts';
import { siluLayers } from './blocks.ts';
import type { HeadPlan } from './plan.ts';
import { valuesPerPoint } from './pose.ts';

/** Hidden layers and a pointwise output, which predict at each location of one map. */
export class Branch extends Module {
  readonly output: Conv2d;

  constructor(
    readonly hidden: Conv2d[],
    outputs: number,
    bias?: number | number[],
  ) {
    super();
    this.output = new Conv2d(hidden[hidden.length - 1].outputs, outputs, 1, { deviation: 0.01, bias });
  }

  /** [N, H, W, C] → [N, H·W, outputs] */
  forward(map: Tensor): Tensor {
    return applyLayers([...this.hidden, this.output], map).reshape([map.shape[0], -1, this.output.outputs]);
  }

  /** `forward` at the locations `picks` i32 [N, K], as [N, K, outputs]. It skips the cells that those do not depend on. */
  forwardAt(map: Tensor, picks: Tensor): Tensor {
    const [batch, rows, columns] = map.shape;
    const reach = [markPicks(picks, rows * columns).reshape([batch, rows, columns, 1])];
    while (reach.length < this.hidden.length)
      reach.unshift(maxPool2d(reach[0], 3, { stride: 1, padding: 1 }));
    const hidden = this.hidden.reduce(
      (x, layer, at) => layer.forward(x, reach[at].reshape([batch, rows, columns])),
      map,
    );
    const picked = gather(hidden.reshape([batch, rows * columns, -1]), picks);
    return this.output.forward(picked.unsqueeze(1)).reshape([...picks.shape, -1]);
  }
}

/** The anchor-free head of one level. */
export class LevelHead extends Module {
  readonly box: Branch;
  readonly classes: Branch;
  readonly coefficients: Branch | undefined;
  readonly pose: Branch | undefined;

  constructor({ channels, stride }: FeatureShape, plan: HeadPlan, { classCount, size, keypoints }: Task) {
    super();
    const { boxWidth, classWidth, bins, masks, pose } = plan;
    const layer = siluLayers();
    const plain = (width: number): Conv2d[] => [layer(channels, width, 3), layer(width, width, 3)];
    const separable = (inputs: number): Conv2d[] => [
      layer(inputs, inputs, 3, { groups: inputs }),
      layer(inputs, classWidth, 1),
    ];
    this.box = new Branch(plain(boxWidth), 4 * bins, distanceBias(bins));
    // A level starts by expecting about one object of each class in an image.
    this.classes = new Branch(
      plan.separable ? [channels, classWidth].flatMap(separable) : plain(classWidth),
      classCount,
      priorBias(Math.min((stride / size) ** 2, 0.01)),
    );
    this.coefficients = masks && new Branch(plain(masks.coefficientWidth), masks.prototypes);
    this.pose =
      pose && keypoints && new Branch(plain(pose.width), keypoints.names.length * valuesPerPoint(pose));
    for (const variable of this.pose?.output.variables().values() ?? []) declarePointAxis(variable, 0);
  }
}

/** A square of one `stride` around each location of a map [N, H, W, C], as [1, H·W, 4]. */
export function squaresOf(map: Tensor, stride: number): Tensor {
  const corners = cellCorners(map);
  return concat([corners, corners.add(1)], 2).mul(stride);
}
