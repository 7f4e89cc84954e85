import {
  boxCentres,
  boxesFromCentres,
  boxIou,
  boxSizes,
  concat,
  gather,
  IGNORED,
  oneHot,
  type Tensor,
  tensor,
  where,
} from '@det/core';
import type { ImageBatch, Targets } from '../../network/network.ts';
import { cellCorners } from '../../parts/cells.ts';
import { matchCrowds } from '../../parts/crowds.ts';
import { bestOfEach, markPicks } from '../../parts/picks.ts';
import { cellSize, cellsOf, settleClaims } from './assignment.ts';
import { type LossWeights, perImage, type YoloHead } from './yolo.ts';

export interface YoloV1HeadOptions {
  /** The paper's B. */
  boxesPerCell: number;
  /** Whether confidence learns the predicted box's IoU, rather than 1. */
  rescore: boolean;
  weights: LossWeights;
}

/**
 * Reads one map [N, S, S, B · 5 + classes], all linear. Each predictor gives its centre within its cell, the square
 * roots of its width and height as shares of the image, and a confidence. A cell's predictors share its classes.
 */
export class YoloV1Head implements YoloHead {
  constructor(readonly options: YoloV1HeadOptions) {}

  loss([map]: readonly Tensor[], images: ImageBatch, { boxes, labels }: Targets): Record<string, Tensor> {
    const { boxesPerCell, rescore, weights } = this.options;
    const grid = this.#read(map, images);
    const [batch] = labels.shape;
    const cells = settleClaims(cellsOf(boxes, map, images), boxes, labels);
    const assigned = cells.greaterEqual(0);

    const rivals = gather(grid.boxes.detach().reshape([batch, -1, boxesPerCell, 4]), cells);
    const truth = boxes.unsqueeze(2);
    const ious = boxIou(rivals, truth);
    // Where no predictor overlaps the object, the nearest answers for it.
    const fits = where(ious.greater(0), ious, rivals.sub(truth).square().sum(3).neg());
    const picks = where(assigned, cells.mul(boxesPerCell).add(bestOfEach(fits)), -1);

    const wanted = concat(
      [
        boxCentres(boxes).div(grid.cellSize).sub(gather(grid.corners, picks)),
        boxSizes(boxes).div(grid.imageSize).sqrt(),
      ],
      2,
    );
    const boxErrors = gather(grid.coordinates, picks).sub(wanted);
    const objectErrors = gather(grid.confidences, picks).sub(rescore ? ious.max(2) : 1);
    const classErrors = gather(grid.classes, cells).sub(oneHot(labels, grid.classes.shape[2]));
    const inCrowd = matchCrowds(grid.boxes.detach(), { boxes, labels }).equal(IGNORED);
    const isSpared = markPicks(picks, inCrowd.shape[1]).maximum(inCrowd);
    return {
      box: perImage(boxErrors.square().mul(assigned.unsqueeze(-1))).mul(weights.box),
      object: perImage(objectErrors.square().mul(assigned)).mul(weights.object),
      background: perImage(where(isSpared, 0, grid.confidences.square())).mul(weights.background),
      class: perImage(classErrors.square().mul(assigned.unsqueeze(-1))).mul(weights.class),
    };
  }

  decode([map]: readonly Tensor[], images: ImageBatch) {
    const { boxes, confidences, classes } = this.#read(map, images);
    const [batch, cells, classCount] = classes.shape;
    // Linear outputs can leave 0 to 1, and two negative ones must not make a score.
    const scores = confidences
      .clamp(0, 1)
      .reshape([batch, cells, -1, 1])
      .mul(classes.clamp(0, 1).unsqueeze(2));
    return { boxes, scores: scores.reshape([batch, -1, classCount]) };
  }

  /** `classes` has a row for each cell, and the others have one for each predictor. */
  #read(map: Tensor, images: ImageBatch) {
    const { boxesPerCell } = this.options;
    const [batch, rows, columns, channels] = map.shape;
    const cells = map.reshape([batch, rows * columns, channels]);
    const predictors = cells.slice(2, 0, 5 * boxesPerCell).reshape([batch, -1, 5]);
    const corners = cellCorners(map)
      .unsqueeze(2)
      .broadcastTo([1, rows * columns, boxesPerCell, 2])
      .reshape([1, -1, 2]);
    const [, height, width] = images.pixels.shape;
    const sizes = { cellSize: tensor(cellSize(map, images)), imageSize: tensor([width, height]) };
    return {
      ...sizes,
      corners,
      coordinates: predictors.slice(2, 0, 4),
      confidences: predictors.slice(2, 4, 5).reshape([batch, -1]),
      classes: cells.slice(2, 5 * boxesPerCell, channels),
      boxes: boxesFromCentres(
        predictors.slice(2, 0, 2).add(corners).mul(sizes.cellSize),
        predictors.slice(2, 2, 4).square().mul(sizes.imageSize),
      ),
    };
  }
}
