import type { Primitive } from '../graph/primitive.ts';
import { expectTensor, Tensor } from '../graph/tensor.ts';
import { padEnd } from './pad-end.ts';

export interface AttentionOptions {
  /** How many heads share the channels equally. */
  heads: number;
  /**
   * i32 [N, queries] and [N, keys], by default 0. A query sees the keys of group 0 and those of its own group, so a
   * group that no query has hides padding. A query that sees no key gives zeros.
   */
  queryGroups?: Tensor;
  /** i32 [N, keys]: each key's group, as described for `queryGroups`. */
  keyGroups?: Tensor;
}

/** The most channels of one head. */
const maxDepth = 64;

const attending: Primitive = {
  kind: 'kernel',
  name: 'attention',
  gradient(dy, node, index) {
    const [q, k, v, ...groups] = node.inputs;
    const [queries, keys] = [node.shape[1], node.input(1).shape[1]];
    // One call gives all three gradients, and the compiler merges its three uses.
    const all = new Tensor(
      { kind: 'kernel', name: 'attentionGradient' },
      [q, k, v, node, dy, ...groups],
      node.shape.with(1, queries + 2 * keys),
    );
    const start = index === 0 ? 0 : queries + (index - 1) * keys;
    return all.slice(1, start, start + node.input(index).shape[1]);
  },
};

function depthOf(tokens: Tensor, heads: number): number {
  const channels = tokens.shape.at(-1) as number;
  const depth = channels / heads;
  if (Number.isInteger(heads) && Number.isInteger(depth) && depth > 0 && depth <= maxDepth) return depth;
  throw new Error(
    `attention: ${channels} channels do not divide into ${heads} heads of at most ${maxDepth} channels`,
  );
}

/**
 * Multi-head scaled dot-product attention of `queries` [N, …, C] to `keys` [N, …, C] and `values` [N, …, V], as
 * [N, …, V] with the queries' middle axes. Those all count tokens, so a map can be given as it is. Memory is linear in
 * the tokens.
 */
export function attention(queries: Tensor, keys: Tensor, values: Tensor, options: AttentionOptions): Tensor {
  const { heads, queryGroups, keyGroups } = options;
  const [batch] = queries.shape;
  const keyDepth = depthOf(queries, heads);
  expectTensor('attention', 'queries', queries, 'f32', queries.shape);
  expectTensor('attention', 'keys', keys, 'f32', keys.shape.with(0, batch).with(-1, heads * keyDepth));
  expectTensor('attention', 'values', values, 'f32', keys.shape.with(-1, -1));
  const valueDepth = depthOf(values, heads);
  // The kernel has one depth, and divides by its root. Zeros fill the shallower side and change no product.
  const depth = Math.max(keyDepth, valueDepth);
  const scaled = depth === keyDepth ? queries : queries.mul(Math.sqrt(depth / keyDepth));
  const [q, k, v] = [scaled, keys, values].map((tokens) =>
    padEnd(tokens.reshape([batch, -1, heads, depthOf(tokens, heads)]), 3, depth),
  );
  if (queryGroups) expectTensor('attention', 'queryGroups', queryGroups, 'i32', q.shape.slice(0, 2));
  if (keyGroups) expectTensor('attention', 'keyGroups', keyGroups, 'i32', k.shape.slice(0, 2));
  const found = new Tensor(attending, [q, k, v, queryGroups, keyGroups], q.shape, 'f32', { keyDepth });
  return found.slice(3, 0, valueDepth).reshape(queries.shape.with(-1, heads * valueDepth));
}
