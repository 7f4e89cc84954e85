import {
  BoxCoder,
  concat,
  crossEntropy,
  gather,
  IGNORED,
  Linear,
  Module,
  match,
  type Shape,
  softmax,
  type Tensor,
  where,
} from '@det/core';
import type { ImageBatch, Predictions, PredictOptions, Targets } from '../network.ts';
import { boxLoss } from '../parts/box-loss.ts';
import { bestScores, suppress } from '../parts/postprocess.ts';
import type { Regions } from '../parts/roi-pooling.ts';
import { sampleBalanced } from '../parts/sampling.ts';

/** Regions to train on, each with its object among the targets, or −1 for background. */
export interface SampledRegions extends Regions {
  matches: Tensor;
}

/** Draws `count` regions an image, up to a quarter of them on objects. The true boxes join the proposals. */
export function sampleRegions(proposals: Regions, targets: Targets, count: number): SampledRegions {
  const boxes = concat([proposals.boxes, targets.boxes], 1);
  const valid = concat([proposals.valid, targets.labels.greaterEqual(0)], 1);
  const all = match(boxes, targets.boxes, targets.labels, { positive: 0.5, negative: 0.5, keepBest: false });
  const sampled = sampleBalanced(where(valid, all, IGNORED), targets.seeds, {
    count,
    positiveFraction: 0.25,
    stream: 1,
  });
  return { boxes: gather(boxes, sampled), valid: sampled.greaterEqual(0), matches: gather(all, sampled) };
}

const coder = new BoxCoder(10, 5);

/** A softmax has at most this many classes over the usual threshold of 0.05. */
const candidatesPerRegion = 20;

/** Fast R-CNN's head: two dense layers, then a softmax over background and the classes, and a box for each. */
export class BoxHead extends Module {
  readonly hidden: Linear[];
  readonly classifier: Linear;
  readonly deltas: Linear;

  /** `pooled` is the shape of one region's features. */
  constructor(pooled: Shape, width: number, classCount: number) {
    super();
    this.hidden = [new Linear(pooled, width), new Linear(width, width)];
    this.classifier = new Linear(width, classCount + 1, { deviation: 0.01 });
    this.deltas = new Linear(width, 4 * (classCount + 1), { deviation: 0.001 });
  }

  /** `pooled` is [N·R, …], for `regions` of [N, R]. */
  loss(pooled: Tensor, regions: SampledRegions, targets: Targets): { class: Tensor; box: Tensor } {
    const { logits, deltas } = this.#forward(pooled, regions);
    const labels = where(regions.valid, gather(targets.labels, regions.matches).add(1), -1);
    const own = gather(deltas.reshape([labels.size, -1, 4]), labels.reshape([-1, 1])).reshape(
      regions.boxes.shape,
    );
    const regression = {
      deltas: own,
      references: regions.boxes,
      matches: regions.matches,
      truth: targets.boxes,
    };
    const count = regions.valid.sum().maximum(1);
    return {
      class: crossEntropy(logits, labels).sum().div(count),
      box: boxLoss(regression, coder, 1 / 9)
        .sum()
        .div(count),
    };
  }

  predict(pooled: Tensor, regions: Regions, images: ImageBatch, options: PredictOptions): Predictions {
    const { logits, deltas } = this.#forward(pooled, regions, regions.valid.sum(1).cast('i32'));
    const [, count, slots] = logits.shape;
    const probabilities = where(regions.valid.unsqueeze(-1), softmax(logits).slice(-1, 1, slots), -Infinity);
    const { scores, rows, classes } = bestScores(
      probabilities,
      count * candidatesPerRegion,
      options.threshold,
    );
    const boxes = coder.decode(
      gather(deltas, rows.mul(slots).add(classes).add(1)),
      gather(regions.boxes, rows),
    );
    return suppress([{ boxes, scores, classes }], images, {
      iou: options.nms,
      limit: options.maxDetections,
      minSide: 1e-2,
    });
  }

  /** Gives logits [N, R, 1 + classes] and deltas [N, R·(1 + classes), 4]. */
  #forward(pooled: Tensor, { valid }: Regions, count?: Tensor): { logits: Tensor; deltas: Tensor } {
    const hidden = this.hidden.reduce((x, layer) => layer.forward(x, count).relu(), pooled);
    return {
      logits: this.classifier.forward(hidden, count).reshape([...valid.shape, -1]),
      deltas: this.deltas.forward(hidden, count).reshape([valid.shape[0], -1, 4]),
    };
  }
}
