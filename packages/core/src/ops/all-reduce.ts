import { concat } from '../graph/layout.ts';
import type { Primitive } from '../graph/primitive.ts';
import { bytesOf } from '../graph/storage.ts';
import { expectTensor, Tensor } from '../graph/tensor.ts';

/** The scheduler turns it into two calls, a start and a wait. */
const summing: Primitive = { kind: 'kernel', name: 'allReduce', gradient: (gradient) => allReduce(gradient) };

export const isAllReduce = (node: Tensor): boolean => node.primitive === summing;

/** Whether the scheduler starts it as soon as its input is ready, ahead of the place where it was written. */
export const isBucket = (node: Tensor): boolean => isAllReduce(node) && node.attributes.isBucket === 1;

function createSum(x: Tensor, isBucket: boolean): Tensor {
  expectTensor('allReduce', 'x', x, 'f32', x.shape);
  return new Tensor(summing, [x], x.shape, 'f32', { isBucket: Number(isBucket) });
}

/**
 * The sum of `x` over the ranks of `joinRanks`, which all get the same bits. Their programs may differ in anything
 * else, but must hold all-reduces of the same sizes, written in the same order.
 */
export const allReduce = (x: Tensor): Tensor => createSum(x, false);

/** A tensor that fills a bucket goes alone, since it can then be summed where it lies. */
function fillBuckets(tensors: readonly Tensor[], bytes: number): number[][] {
  const buckets: number[][] = [];
  let [open, filled]: [number[], number] = [[], 0];
  tensors.forEach((tensor, index) => {
    if (bytesOf(tensor) >= bytes) {
      buckets.push([index]);
      return;
    }
    open.push(index);
    filled += bytesOf(tensor);
    if (filled < bytes) return;
    buckets.push(open);
    [open, filled] = [[], 0];
  });
  return open.length > 0 ? [...buckets, open] : buckets;
}

/**
 * `allReduce` of each tensor, in messages of about `bytes` or more. Each starts as soon as its tensors and those before
 * them are ready, and travels while later ones are computed. So list them in the order in which they become ready.
 */
export function allReduceInBuckets(tensors: readonly Tensor[], bytes: number): Tensor[] {
  const sums = new Array<Tensor>(tensors.length);
  for (const members of fillBuckets(tensors, bytes)) {
    const parts = members.map((index) => tensors[index].reshape([tensors[index].size]));
    const bucket = createSum(concat(parts, 0), true);
    let end = 0;
    for (const index of members) {
      const { size, shape } = tensors[index];
      end += size;
      sums[index] = bucket.slice(0, end - size, end).reshape(shape);
    }
  }
  return sums;
}
