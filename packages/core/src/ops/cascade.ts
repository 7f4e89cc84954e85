import { checkShape } from '../graph/shape.ts';
import { expectTensor, Tensor } from '../graph/tensor.ts';

/** Boosted trees over Haar features, in stages that each reject windows. */
export interface CascadeTensors {
  /** [2]: the window's width and height, from 3 to 128 pixels. */
  window: Tensor;
  /**
   * [count, 21]. A row is 1 for a tilted feature; the x, y, width, height and weight of three rectangles; a
   * threshold; the values that the stage's sum gains under it and not under it; and for those two cases, how many
   * of the following nodes are passed over.
   */
  nodes: Tensor;
  /** [count, 2]: the node that a stage ends before, and the least sum that passes it. Rows of zeros pad the list. */
  stages: Tensor;
}

export interface ScanOptions {
  /** [N, 2]: each image's width and height on the canvas. */
  sizes: Tensor;
  /** [N, 2]: the least and the most columns of its image that a window may cover. */
  widths: Tensor;
  /** From one scale to the next. At least 1.01. */
  scaleFactor: number;
  /** A window's grey levels must have a standard deviation above this. */
  minDeviation: number;
  /** Whether close windows merge. If not, and more than `limit` pass, the result is an even sample of them. */
  grouped: boolean;
  /** The most boxes of an image. */
  limit: number;
}

/**
 * Runs a cascade at every place and scale of `grey` [N, H, W], whose levels are on 0–255, as OpenCV does. Gives `boxes`
 * [N, limit, 4], which may reach just past the image, and the `counts` [N, limit] of their windows, largest first
 * and padded with 0. It runs only on the CPU.
 */
export function scanCascade(
  grey: Tensor,
  { window, nodes, stages }: CascadeTensors,
  { sizes, widths, scaleFactor, minDeviation, grouped, limit }: ScanOptions,
): { boxes: Tensor; counts: Tensor } {
  const [batch] = expectTensor('scanCascade', 'grey', grey, 'f32', [-1, -1, -1]);
  expectTensor('scanCascade', 'sizes', sizes, 'f32', [batch, 2]);
  expectTensor('scanCascade', 'widths', widths, 'f32', [batch, 2]);
  expectTensor('scanCascade', 'window', window, 'f32', [2]);
  expectTensor('scanCascade', 'nodes', nodes, 'f32', [-1, 21]);
  expectTensor('scanCascade', 'stages', stages, 'f32', [-1, 2]);
  const rows = new Tensor(
    { kind: 'kernel', name: 'scanCascade' },
    [grey, sizes, widths, window, nodes, stages],
    checkShape('scanCascade', [batch, limit, 5]),
    'f32',
    { scaleFactor, minDeviation, grouped: Number(grouped) },
  );
  return { boxes: rows.slice(2, 0, 4), counts: rows.slice(2, 4, 5).reshape([batch, limit]) };
}
