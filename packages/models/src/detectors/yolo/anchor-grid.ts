import {
  boxAreas,
  boxCentres,
  boxesFromCentres,
  boxIou,
  boxSizes,
  concat,
  full,
  gather,
  NOTHING,
  type Tensor,
  tensor,
  topK,
  where,
} from '@det/core';
import type { ImageBatch, Targets } from '../../network/network.ts';
import type { AnchorSize } from '../../parts/anchor-clustering.ts';
import { cellCorners } from '../../parts/cells.ts';
import { matchFrom } from '../../parts/matching.ts';
import { bestOfEach, markPicks } from '../../parts/picks.ts';
import { cellSize, cellsOf, settleClaims } from './assignment.ts';
import { maxCandidates } from './yolo.ts';

/** What one output map predicts from. */
export interface AnchorLevel {
  anchors: readonly AnchorSize[];
  /** Above 1, a centre can reach the edges of its cell with a finite logit. Darknet calls it `scale_x_y`. */
  centreScale?: number;
}

/** The raw values of some predictors: [N, K, 2], [N, K, 2], [N, K] and [N, K, classes]. */
export interface Predictors {
  centres: Tensor;
  sizes: Tensor;
  objectness: Tensor;
  classes: Tensor;
}

/** For each object, the predictor that answers for it and what that should give. */
export interface Assignment {
  /** i32 [N, G], and −1 for an object that has none. */
  picks: Tensor;
  /** [N, G]: 1 for an object that has one. */
  assigned: Tensor;
  predicted: Predictors;
  /** [N, G, 2]: the centre after the sigmoid, and the logarithm of the size over the anchor's. */
  wanted: Pick<Predictors, 'centres' | 'sizes'>;
  /** [N, G, 1]: 2 less the share of the image that an object covers, so that small ones count more. 0 if unassigned. */
  boxWeights: Tensor;
  /** [N, G]: the IoU of the predicted box with the object. It passes no gradient. */
  ious: Tensor;
  /** [N, predictors]: 1 for those that answer for no object, overlap none well, and lie in no crowd. */
  background: Tensor;
}

/** Keeps a wild prediction's area finite. */
const maxLogScale = 20;
const centred = (sizes: Tensor): Tensor => boxesFromCentres(full(sizes.shape, 0), sizes);

function split(rows: Tensor): Predictors {
  return {
    centres: rows.slice(2, 0, 2),
    sizes: rows.slice(2, 2, 4),
    objectness: rows.slice(2, 4, 5).reshape(rows.shape.slice(0, 2)),
    classes: rows.slice(2, 5, rows.shape[2]),
  };
}

/** The predictors of YOLOv2 and later: one for each anchor in each cell of each map. */
export class AnchorGrid {
  readonly all: Predictors;
  /** [N, predictors, 5 + classes] */
  readonly #rows: Tensor;
  /** [1, predictors, 6]: the top left and the size of the area in which a centre can lie, and the anchor's size. */
  readonly #priors: Tensor;

  /** Each of `maps` is [N, H, W, anchors · (5 + classes)]. */
  constructor(
    readonly maps: readonly Tensor[],
    readonly levels: readonly AnchorLevel[],
    readonly images: ImageBatch,
  ) {
    const rows = maps.map((map, at) =>
      map.reshape([map.shape[0], -1, map.shape[3] / levels[at].anchors.length]),
    );
    const priors = levels.map(({ anchors, centreScale = 1 }, level) => {
      const cell = tensor(cellSize(maps[level], images));
      const corners = cellCorners(maps[level])
        .sub((centreScale - 1) / 2)
        .mul(cell)
        .unsqueeze(2);
      const fields = [corners, cell.mul(centreScale), tensor(anchors.flat(), [anchors.length, 2])];
      const shape = corners.shape.with(2, anchors.length);
      return concat(
        fields.map((field) => field.broadcastTo(shape)),
        3,
      ).reshape([1, -1, 6]);
    });
    this.#rows = concat(rows, 1);
    this.#priors = concat(priors, 1);
    this.all = split(this.#rows);
  }

  /** The predictors that `picks` i32 [N, K] name. −1 gives zeros. */
  pick(picks: Tensor): Predictors {
    return split(gather(this.#rows, picks));
  }

  /** Boxes and scores of the predictors whose objectness exceeds `threshold`, which bounds their scores. */
  decode(threshold: Tensor, classify: (logits: Tensor) => Tensor): { boxes: Tensor; scores: Tensor } {
    const objectness = this.all.objectness.sigmoid();
    const picks = topK(objectness, Math.min(maxCandidates, objectness.shape[1]), threshold);
    const predicted = this.pick(picks);
    return {
      boxes: toBoxes(predicted, gather(this.#priors, picks)),
      scores: classify(predicted.classes).mul(gather(objectness, picks).unsqueeze(-1)),
    };
  }

  /** An object goes to the anchor that fits its shape best, in the cell of its centre. */
  assign({ boxes, labels }: Targets, ignoreIou: number): Assignment {
    const picks = settleClaims(this.#claims(boxes), boxes, labels);
    const assigned = picks.greaterEqual(0);
    const [predicted, priors] = [this.pick(picks), gather(this.#priors, picks)];
    // The other objects have no prior to divide by. Their infinities must stay out of the gradient.
    const masked = (values: Tensor): Tensor => where(assigned.unsqueeze(-1), values, 0);
    const [, height, width] = this.images.pixels.shape;
    const overlaps = matchFrom(ignoreIou, toBoxes(this.all, this.#priors).detach(), { boxes, labels });
    return {
      picks,
      assigned,
      predicted,
      wanted: {
        centres: masked(
          boxCentres(boxes)
            .sub(priors.slice(2, 0, 2))
            .div(priors.slice(2, 2, 4)),
        ),
        sizes: masked(
          boxSizes(boxes)
            .div(priors.slice(2, 4, 6))
            .log(),
        ),
      },
      boxWeights: masked(
        boxAreas(boxes)
          .div(-width * height)
          .add(2)
          .unsqueeze(-1),
      ),
      ious: boxIou(toBoxes(predicted, priors), boxes).detach(),
      background: where(markPicks(picks, overlaps.shape[1]), 0, overlaps.equal(NOTHING)),
    };
  }

  #claims(boxes: Tensor): Tensor {
    const sizes = this.levels.flatMap(({ anchors }) => anchors);
    const shapes = centred(tensor(sizes.flat(), [sizes.length, 2]));
    const best = bestOfEach(boxIou(centred(boxSizes(boxes)).unsqueeze(2), shapes));
    let [claims, firstAnchor, firstRow] = [best, 0, 0];
    this.maps.forEach((map, level) => {
      const { length } = this.levels[level].anchors;
      const rows = cellsOf(boxes, map, this.images)
        .mul(length)
        .add(best)
        .add(firstRow - firstAnchor);
      claims = where(best.greaterEqual(firstAnchor), rows, claims);
      firstAnchor += length;
      firstRow += map.shape[1] * map.shape[2] * length;
    });
    return claims;
  }
}

function toBoxes({ centres, sizes }: Predictors, priors: Tensor): Tensor {
  return boxesFromCentres(
    centres
      .sigmoid()
      .mul(priors.slice(2, 2, 4))
      .add(priors.slice(2, 0, 2)),
    sizes
      .minimum(maxLogScale)
      .exp()
      .mul(priors.slice(2, 4, 6)),
  );
}
