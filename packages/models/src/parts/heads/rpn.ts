import {
  BoxCoder,
  binaryCrossEntropy,
  Conv2d,
  type Conv2dOptions,
  concat,
  conv2d,
  gather,
  globalCount,
  isTraining,
  Module,
  match,
  type Tensor,
  where,
} from '@det/core';
import type { ImageBatch, Regions, Targets } from '../../network/network.ts';
import type { Anchors } from '../anchors.ts';
import { boxLoss } from '../box-loss.ts';
import { applyLayers } from '../chain.ts';
import { gatherPatches } from '../patches.ts';
import { bestScores, suppress } from '../postprocess.ts';
import { sampleBalanced } from '../sampling.ts';

export interface RpnOptions {
  /** How many proposals an image keeps in detection. */
  proposals: number;
  /** How many proposals an image keeps in training. */
  trainingProposals: number;
  /** How many anchors of an image the loss reads. */
  sampledAnchors: number;
  /** How many of a level's best anchors go on to NMS, where that is more than the proposals. */
  candidates?: number;
  /** The hidden layer's channels. By default, the maps'. */
  rpnWidth?: number;
  /** How many hidden layers there are. By default, one. */
  rpnDepth?: number;
  /** The least objectness of a proposal, as a probability. */
  minObjectness?: number;
  /** How the objectness layer starts, where not as in the paper. */
  objectness?: Pick<Conv2dOptions, 'deviation' | 'bias'>;
}

const coder = new BoxCoder();

/** The region proposal network (Ren et al., 2015): it scores and refines every anchor, whatever its class. */
export class Rpn extends Module {
  /** The hidden layers before the last. */
  readonly tower: Conv2d[];
  readonly hidden: Conv2d;
  readonly objectness: Conv2d;
  readonly deltas: Conv2d;
  readonly #anchors: Anchors;
  readonly #options: RpnOptions;

  constructor(channels: number, anchors: Anchors, options: RpnOptions) {
    super();
    const { rpnWidth = channels, rpnDepth = 1 } = options;
    this.tower = Array.from(
      { length: rpnDepth - 1 },
      () => new Conv2d(channels, channels, 3, { deviation: 0.01, activation: 'relu' }),
    );
    this.hidden = new Conv2d(channels, rpnWidth, 3, { deviation: 0.01 });
    this.objectness = new Conv2d(rpnWidth, anchors.perCell, 1, { deviation: 0.01, ...options.objectness });
    this.deltas = new Conv2d(rpnWidth, 4 * anchors.perCell, 1, { deviation: 0.01 });
    this.#anchors = anchors;
    this.#options = options;
  }

  /** From `maps` [N, H, W, C], one for each level of the anchors: regions that may hold an object, best first. They pass no gradient. */
  propose(maps: readonly Tensor[], images: ImageBatch): Regions {
    const limit = isTraining() ? this.#options.trainingProposals : this.#options.proposals;
    const { candidates = 0, minObjectness } = this.#options;
    const minLogit = minObjectness ? Math.log(minObjectness / (1 - minObjectness)) : undefined;
    const levels = this.#anchors.over(this.#own(maps), images).map((anchors, level) => {
      const hidden = this.hidden.forward(applyLayers(this.tower, maps[level])).relu();
      const logits = this.objectness.forward(hidden).reshape([hidden.shape[0], -1, 1]);
      const { scores, rows, classes } = bestScores(logits, Math.max(limit, candidates), minLogit);
      const boxes = coder.decode(this.#deltasAt(hidden, rows), gather(anchors, rows));
      // Each level is a class of its own, so that NMS stays within it.
      return { boxes, scores, classes: where(classes.less(0), classes, level) };
    });
    const { boxes, classes } = suppress(levels, images, { iou: 0.7, limit, minSide: 1e-3 });
    return { boxes: boxes.detach(), valid: classes.greaterEqual(0) };
  }

  /** Two scalars, each a mean over the sampled anchors. */
  loss(
    maps: readonly Tensor[],
    images: ImageBatch,
    targets: Targets,
  ): { objectness: Tensor; proposalBox: Tensor } {
    const anchors = concat(this.#anchors.over(this.#own(maps), images), 1);
    const all = match(anchors, targets.boxes, targets.labels, {
      positive: 0.7,
      negative: 0.3,
      keepBest: true,
    });
    const sampled = sampleBalanced(all, targets.seeds, {
      count: this.#options.sampledAnchors,
      positiveFraction: 0.5,
      stream: 0,
    });
    const matches = gather(all, sampled);
    const valid = sampled.greaterEqual(0);
    const count = globalCount(valid.sum());
    const { logits, deltas } = this.#predictAt(this.#own(maps), sampled);
    const regression = { deltas, references: gather(anchors, sampled), matches, truth: targets.boxes };
    return {
      objectness: binaryCrossEntropy(logits, matches.greaterEqual(0)).mul(valid).sum().div(count),
      proposalBox: boxLoss(regression, coder, 1 / 9)
        .sum()
        .div(count),
    };
  }

  /** It reads one map for each level of its anchors. Any further maps are other heads'. */
  #own(maps: readonly Tensor[]): Tensor[] {
    return maps.slice(0, this.#anchors.levels);
  }

  /**
   * The head's outputs at `anchors` i32 [N, K] alone, from their patches. That is what the dense pass gives there,
   * and it spares the backward pass the whole pyramid.
   */
  #predictAt(maps: readonly Tensor[], anchors: Tensor): { logits: Tensor; deltas: Tensor } {
    const inputs = maps.map((map) => applyLayers(this.tower, map));
    const hidden = conv2d(gatherPatches(inputs, anchors.div(this.#anchors.perCell)), this.hidden.weight)
      .add(this.hidden.bias ?? 0)
      .relu();
    return {
      logits: this.#readAt(this.objectness, hidden, anchors).reshape(anchors.shape),
      deltas: this.#readAt(this.deltas, hidden, anchors),
    };
  }

  /** The deltas [N, K, 4] of one level's `anchors` i32 [N, K]. Where those are few, only their cells are computed. */
  #deltasAt(hidden: Tensor, anchors: Tensor): Tensor {
    const [batch, rows, columns, width] = hidden.shape;
    if (2 * anchors.shape[1] > rows * columns) {
      return gather(this.deltas.forward(hidden).reshape([batch, -1, 4]), anchors);
    }
    const cells = gather(hidden.reshape([batch, -1, width]), anchors.div(this.#anchors.perCell));
    return this.#readAt(this.deltas, cells.reshape([-1, 1, 1, width]), anchors);
  }

  /** A layer's outputs [N, K, …] for `anchors` i32 [N, K], from their cells of the hidden map, as [N·K, 1, 1, C]. */
  #readAt(layer: Conv2d, cells: Tensor, anchors: Tensor): Tensor {
    const { perCell } = this.#anchors;
    const inCell = anchors.sub(anchors.div(perCell).mul(perCell)).reshape([-1, 1]);
    const outputs = layer.forward(cells).reshape([anchors.size, perCell, -1]);
    return gather(outputs, inCell).reshape([...anchors.shape, -1]);
  }
}
