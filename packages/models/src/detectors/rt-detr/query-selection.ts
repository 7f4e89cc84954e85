// The first queries are the cells of the pyramid that are surest of some class.
import {
  type Conv2d,
  conv2d,
  full,
  gather,
  LayerNorm,
  Module,
  type Tensor,
  tensor,
  topK,
  where,
} from '@det/core';
import { dense } from '../../parts/transformer/layers.ts';
import { type Guesses, guessesOf } from '../../parts/transformer/sets.ts';
import { GuessHead, type Queries } from './decoder.ts';
import type { Pyramid } from './sampling.ts';

/** The side of the finest level's anchors, as a share of the image's. It doubles with each level. */
const anchorSide = 0.05;
/** A cell this near to the image's edge has no anchor. */
const margin = 0.01;
/** Its sigmoid is 1. */
const noAnchor = 100;

/** The logits of each cell's centred box [1, cells, 1, 4], and whether it has one, [1, cells]. */
function anchorsOf({ levels, cells }: Pyramid): { anchors: Tensor; valid: Tensor } {
  const count = cells.shape[1];
  const [logits, valid] = [new Float32Array(4 * count).fill(noAnchor), new Float32Array(count)];
  let cell = 0;
  levels.forEach(([rows, columns], level) => {
    const side = anchorSide * 2 ** level;
    for (let at = 0; at < rows * columns; at++, cell++) {
      const box = [((at % columns) + 0.5) / columns, (Math.floor(at / columns) + 0.5) / rows, side, side];
      if (!box.every((share) => share > margin && share < 1 - margin)) continue;
      valid[cell] = 1;
      logits.set(
        box.map((share) => Math.log(share / (1 - share))),
        4 * cell,
      );
    }
  });
  return { anchors: tensor(logits, [1, count, 1, 4]), valid: tensor(valid, [1, count]) };
}

export class QuerySelection extends Module {
  readonly projection: Conv2d;
  readonly norm: LayerNorm;
  readonly head: GuessHead;

  constructor(channels: number, classCount: number) {
    super();
    this.projection = dense(channels, channels);
    this.norm = new LayerNorm(channels);
    this.head = new GuessHead(channels, classCount);
  }

  /** The best `count` cells, as guesses to train and as queries that pass no gradient back. */
  forward(pyramid: Pyramid, count: number): { guesses: Guesses; queries: Queries } {
    const { cells } = pyramid;
    const { anchors, valid } = anchorsOf(pyramid);
    // A cell without an anchor counts as zeros.
    const scores = where(valid, this.#score(cells), this.#score(full([1, 1, 1, cells.shape[3]], 0)));
    const picks = topK(scores, Math.min(count, cells.shape[1]));
    const picked = gather(cells, where(gather(valid, picks), picks, -1));
    const tokens = this.norm.forward(this.projection.forward(picked));
    const { logits, boxes } = this.head.forward(tokens, gather(anchors, picks));
    return { guesses: guessesOf(logits, boxes), queries: { tokens: tokens.detach(), boxes: boxes.detach() } };
  }

  /**
   * Each cell's highest logit, as [N, cells]. Only the picked cells need more, so here the norm is folded into the layers
   * around it: its mean into the projection, and its scale and shift into the classifier.
   */
  #score(cells: Tensor): Tensor {
    const { projection, norm, head } = this;
    const centre = (values: Tensor): Tensor => values.sub(values.mean(0, { keep: true }));
    const centred = conv2d(cells, centre(projection.weight)).add(centre(projection.bias as Tensor));
    const shift = head.classifier.forward(norm.bias.reshape([1, 1, 1, -1]));
    const logits = conv2d(centred, head.classifier.weight.mul(norm.weight))
      .mul(norm.scaleOf(centred))
      .add(shift);
    return logits.max([2, 3]);
  }
}
