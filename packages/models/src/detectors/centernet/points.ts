import {
  boxCentres,
  boxesFromCentres,
  boxSizes,
  clipBoxes,
  concat,
  focalLoss,
  gather,
  globalCount,
  IGNORED,
  maxPool2d,
  smoothL1,
  type Tensor,
  where,
} from '@det/core';
import type { Predictions, PredictOptions, Targets } from '../../network/network.ts';
import { cellCorners } from '../../parts/cells.ts';
import { matchCrowds } from '../../parts/crowds.ts';
import { bestScores } from '../../parts/postprocess.ts';
import { drawHeatMap } from './heat-map.ts';

/** Pixels of the canvas to one cell of the maps. */
export const cellSide = 4;

/** What CenterNet predicts for each cell. */
export interface PointMaps {
  /** Logits that an object's centre is in the cell, [N, rows, columns, classes]. */
  heat: Tensor;
  /** That object's width and height, and its centre's place in the cell. Both are in cells, [N, rows, columns, 2]. */
  sizes: Tensor;
  offsets: Tensor;
}

/** The paper's λ. Sizes are not normalised, so their errors are large. */
const sizeWeight = 0.1;

const byCell = (map: Tensor): Tensor => map.reshape([map.shape[0], -1, map.shape[3]]);

/** The focal loss, with less penalty for the background the nearer it is to a centre, and none in a crowd. */
function heatLoss(heat: Tensor, targets: Pick<Targets, 'boxes' | 'labels'>): Tensor {
  const wanted = drawHeatMap(targets.boxes.div(cellSide), targets.labels, heat.shape);
  const isCentre = wanted.equal(1);
  const corners = cellCorners(heat);
  const inCrowd = matchCrowds(concat([corners, corners.add(1)], 2).mul(cellSide), targets).equal(IGNORED);
  const penalty = where(inCrowd.reshape(heat.shape.with(3, 1)), 0, wanted.sub(1).square().square());
  // There is no α here: twice the loss at one half weighs both sides by 1.
  const losses = focalLoss(heat, isCentre, { alpha: 0.5 }).mul(where(isCentre, 1, penalty));
  return losses.sum().mul(2).div(globalCount(isCentre.sum()));
}

/** CenterNet's three terms, each a mean over the batch's objects. Size and offset train only at the centres. */
export function pointLosses(
  { heat, sizes, offsets }: PointMaps,
  targets: Pick<Targets, 'boxes' | 'labels'>,
): Record<string, Tensor> {
  const boxes = targets.boxes.div(cellSide);
  const centres = boxCentres(boxes);
  const corners = centres.floor();
  const cells = corners
    .slice(2, 1, 2)
    .mul(heat.shape[2])
    .add(corners.slice(2, 0, 1))
    .cast('i32')
    .reshape(targets.labels.shape);
  const isObject = targets.labels.greaterEqual(0).unsqueeze(-1);
  const coordinates = globalCount(isObject.sum()).mul(2);
  const meanError = (map: Tensor, wanted: Tensor): Tensor =>
    smoothL1(gather(byCell(map), cells), wanted, 0)
      .mul(isObject)
      .sum()
      .div(coordinates);
  return {
    heat: heatLoss(heat, targets),
    size: meanError(sizes, boxSizes(boxes)).mul(sizeWeight),
    offset: meanError(offsets, centres.sub(corners)),
  };
}

/** A box for each of the highest peaks: the cells that none of their 8 neighbours exceeds. `imageSizes` is [N, 2]. */
export function decodePeaks(
  { heat, sizes, offsets }: PointMaps,
  imageSizes: Tensor,
  { threshold, classThresholds = threshold, maxDetections }: Omit<PredictOptions, 'nms'>,
): Predictions {
  const corners = cellCorners(heat);
  const inPadding = corners.mul(cellSide).greaterEqual(imageSizes.unsqueeze(1)).max(2, { keep: true });
  const isPeak = heat.equal(maxPool2d(heat, 3, { stride: 1, padding: 1 }));
  const peaks = where(inPadding, 0, byCell(heat.sigmoid().mul(isPeak)));
  const { scores, rows, classes } = bestScores(peaks, maxDetections, classThresholds);
  const centres = gather(corners, rows).add(gather(byCell(offsets), rows));
  const boxes = boxesFromCentres(centres, gather(byCell(sizes), rows)).mul(cellSide);
  return { boxes: clipBoxes(boxes, imageSizes), scores, classes };
}
