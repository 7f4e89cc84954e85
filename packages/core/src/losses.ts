import { where } from './graph/elementwise.ts';
import { logSoftmax } from './graph/reduction.ts';
import type { Tensor } from './graph/tensor.ts';
import { oneHot } from './ops/indexing.ts';

// Each loss gives one value for each prediction. The caller masks, sums and normalises.

/** `logits` […, classes] and `labels` i32 […] give […]. A negative label gives 0. */
export function crossEntropy(logits: Tensor, labels: Tensor): Tensor {
  const wanted = oneHot(labels, logits.shape.at(-1) as number);
  return where(wanted, logSoftmax(logits), 0).sum(-1).neg();
}

/** `targets` are probabilities. */
export const binaryCrossEntropy = (logits: Tensor, targets: Tensor): Tensor =>
  logits.softplus().sub(logits.mul(targets));

/** `targets` are 1 or 0. Positives weigh `alpha`, and negatives 1 − `alpha`. */
export function focalLoss(logits: Tensor, targets: Tensor, { alpha = 0.25, gamma = 2 } = {}): Tensor {
  // The logit of the wrong answer: its sigmoid is 1 − p, and its softplus is −ln p.
  const wrong = logits.mul(where(targets, -1, 1));
  const focus = gamma === 2 ? wrong.sigmoid().square() : wrong.neg().softplus().mul(-gamma).exp();
  return wrong
    .softplus()
    .mul(focus)
    .mul(where(targets, alpha, 1 - alpha));
}

/** Quadratic for errors under `beta`, and linear above. With `beta` 0 it is the absolute error. */
export function smoothL1(predictions: Tensor, targets: Tensor, beta: number): Tensor {
  const error = predictions.sub(targets).abs();
  return beta === 0 ? error : where(error.less(beta), error.square().mul(0.5 / beta), error.sub(0.5 * beta));
}
