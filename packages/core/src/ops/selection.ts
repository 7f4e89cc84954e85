import { checkShape } from '../graph/shape.ts';
import { full } from '../graph/sources.ts';
import { expectTensor, Tensor, type Value } from '../graph/tensor.ts';

/**
 * The indices of the `k` highest of `scores` [N, count] that exceed `threshold`, by score and then by index, as
 * i32 [N, k] padded with −1.
 */
export function topK(scores: Tensor, k: number, threshold: Value = -Infinity): Tensor {
  const [batch] = expectTensor('topK', 'scores', scores, 'f32', [-1, -1]);
  const bar = typeof threshold === 'number' ? full([], threshold) : threshold;
  expectTensor('topK', 'threshold', bar, 'f32', []);
  return new Tensor(
    { kind: 'kernel', name: 'topK' },
    [scores, bar.reshape([1])],
    checkShape('topK', [batch, k]),
    'i32',
  );
}

/**
 * Greedy non-maximum suppression of `boxes` [N, count, 4], which come best first. A box is dropped when a kept
 * box of its group overlaps it by more than `iou`. `groups` is i32 [N, count], and negative for padding.
 * Gives the kept boxes' indices, as i32 [N, limit] padded with −1.
 */
export function nms(boxes: Tensor, groups: Tensor, { iou, limit }: { iou: number; limit: number }): Tensor {
  const [batch, count] = expectTensor('nms', 'boxes', boxes, 'f32', [-1, -1, 4]);
  expectTensor('nms', 'groups', groups, 'i32', [batch, count]);
  if (!(iou >= 0 && iou <= 1)) throw new Error(`nms: iou must be from 0 to 1, but is ${iou}`);
  return new Tensor(
    { kind: 'kernel', name: 'nms' },
    [boxes, groups],
    checkShape('nms', [batch, limit]),
    'i32',
    { iou },
  );
}

/** Marks padding among labels, and background among matches. */
export const NOTHING = -1;
/** Marks a crowd among labels, and a box that no loss should read among matches. */
export const IGNORED = -2;

export interface MatchOptions {
  /** A box matches from this IoU up. */
  positive: number;
  /** A box is background under this IoU, unless most of it lies in a crowd. */
  negative: number;
  /**
   * Whether the boxes that overlap an object best match in any case. With 'claimed', as in SSD, only the first
   * of them does, and it goes to that object even if it overlaps another more.
   */
  keepBest: boolean | 'claimed';
}

/**
 * Matches `boxes` [N or 1, count, 4] to the objects `truth` [N, G, 4], whose `labels` i32 [N, G] may be `NOTHING`
 * or `IGNORED`. Gives i32 [N, count]: the index of the object that overlaps most, `NOTHING` or `IGNORED`.
 */
export function match(boxes: Tensor, truth: Tensor, labels: Tensor, options: MatchOptions): Tensor {
  const [batch, objects] = expectTensor('match', 'truth', truth, 'f32', [-1, -1, 4]);
  expectTensor('match', 'labels', labels, 'i32', [batch, objects]);
  const [, count] = expectTensor('match', 'boxes', boxes, 'f32', [boxes.shape[0] === 1 ? 1 : batch, -1, 4]);
  return new Tensor(
    { kind: 'kernel', name: 'match' },
    [truth, labels, boxes.transpose([0, 2, 1])],
    [batch, count],
    'i32',
    {
      positive: options.positive,
      negative: options.negative,
      keepBest: options.keepBest === 'claimed' ? 2 : Number(options.keepBest),
    },
  );
}

/**
 * Hungarian matching: pairs objects with queries, one to one, at the least sum of `costs` [N, G, Q]. Objects whose
 * `labels` i32 [N, G] are negative take no part. Gives i32 [N, Q]: each query's object, or `NOTHING`.
 */
export function assign(costs: Tensor, labels: Tensor): Tensor {
  const [batch, objects, queries] = expectTensor('assign', 'costs', costs, 'f32', [-1, -1, -1]);
  expectTensor('assign', 'labels', labels, 'i32', [batch, objects]);
  return new Tensor({ kind: 'kernel', name: 'assign' }, [costs, labels], [batch, queries], 'i32');
}

/**
 * Uniform numbers in [0, 1), as [N, count]. Each row depends only on its entry of `seeds` i32 [N] and on
 * `stream`, which keeps the uses of one seed apart.
 */
export function uniform(seeds: Tensor, count: number, stream: number): Tensor {
  const [batch] = expectTensor('uniform', 'seeds', seeds, 'i32', [-1]);
  return new Tensor(
    { kind: 'kernel', name: 'uniform' },
    [seeds],
    checkShape('uniform', [batch, count]),
    'f32',
    { stream },
  );
}
