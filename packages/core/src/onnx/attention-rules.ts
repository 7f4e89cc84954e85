// Attention, plain and deformable.

import { where } from '../graph/elementwise.ts';
import type { Tensor } from '../graph/tensor.ts';
import { operation } from './expression.ts';
import { plain } from './form.ts';
import type { Rule } from './lowering.ts';

/** [N, heads, tokens, depth] */
const byHead = [0, 2, 1, 3];

/** Which keys each query sees, as [N, 1, queries or 1, keys]. */
function visibleKeys(queryGroups: Tensor | undefined, keyGroups: Tensor): Tensor {
  const [batch] = keyGroups.shape;
  const keys = keyGroups.reshape([batch, 1, 1, -1]);
  const shared = keys.equal(0);
  return queryGroups ? shared.maximum(keys.equal(queryGroups.reshape([batch, 1, -1, 1]))) : shared;
}

export const attentionRules = {
  attention(node, lowering) {
    const [queries, keys, values] = node.inputs as Tensor[];
    const [queryGroups, keyGroups] = node.inputs.slice(3);
    const [batch, , , depth] = node.shape;
    const visible = keyGroups && visibleKeys(queryGroups, keyGroups);
    const products = operation('MatMul', [
      lowering.read(queries.mul(1 / Math.sqrt(depth)), byHead),
      lowering.read(keys, [0, 2, 3, 1]),
    ]);
    const logits = visible
      ? operation('Add', [products, lowering.read(where(visible, 0, -Infinity))])
      : products;
    const value = operation('MatMul', [operation('Softmax', [logits]), lowering.read(values, byHead)]);
    const found = lowering.tensorOf({ value, shape: node.shape, axes: byHead });
    return visible ? where(visible.max(3).reshape([batch, -1, 1, 1]), found, 0) : found;
  },

  // Each head of each image is an image to `GridSample`, whose defaults are bilinear, with zeros outside.
  deformableSum(node, lowering) {
    const [values, points, weights] = node.inputs as Tensor[];
    const [batch, queries, heads, depth] = node.shape;
    const sides = node.attributes.levels as number[];
    const images = batch * heads;
    let end = 0;
    const ofLevels = Array.from({ length: sides.length / 2 }, (_, level) => {
      const [rows, columns] = sides.slice(2 * level);
      end += rows * columns;
      const map = values.slice(1, end - rows * columns, end).transpose([0, 2, 3, 1]);
      const grid = points.slice(3, level, level + 1).transpose([0, 2, 1, 3, 4, 5]);
      const samples = operation('GridSample', [
        lowering.read(map.reshape([images, depth, rows, columns])),
        lowering.read(grid.reshape([images, queries, -1, 2]).mul(2).sub(1)),
      ]);
      const shares = weights.slice(3, level, level + 1).transpose([0, 2, 3, 1, 4]);
      return lowering
        .tensorOf(plain(samples, [images, depth, queries, weights.shape[4]]))
        .mul(shares.reshape([images, 1, queries, -1]));
    });
    return ofLevels
      .reduce((sum, weighted) => sum.add(weighted))
      .sum(3)
      .reshape([batch, heads, depth, queries])
      .transpose([0, 3, 1, 2]);
  },
} satisfies Record<string, Rule>;
