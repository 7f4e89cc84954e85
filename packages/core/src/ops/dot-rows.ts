import type { Primitive } from '../graph/primitive.ts';
import { expectTensor, Tensor } from '../graph/tensor.ts';
import { gather, scatterAdd } from './indexing.ts';

const dotting: Primitive = {
  kind: 'kernel',
  name: 'dotRows',
  gradient(gradient, node, index) {
    const [x, table, picks] = [node.input(0), node.input(1), node.input(2)];
    const ofPoints = gradient.unsqueeze(-1);
    if (index === 0) return ofPoints.mul(gather(table.unsqueeze(0), picks.unsqueeze(1)));
    const ofItems = ofPoints.mul(x).sum(1).unsqueeze(0);
    return scatterAdd(ofItems, picks.unsqueeze(0), table.shape[0]).reshape(table.shape);
  },
};

/**
 * The dot product of each point of `x` [items, points, C] with the row of `table` [rows, C] that `picks` i32 [items]
 * names for its item, as [items, points]. An item whose pick is negative gives zeros, and its points are not read.
 */
export function dotRows(x: Tensor, table: Tensor, picks: Tensor): Tensor {
  const [items, points, channels] = expectTensor('dotRows', 'x', x, 'f32', [-1, -1, -1]);
  expectTensor('dotRows', 'table', table, 'f32', [-1, channels]);
  expectTensor('dotRows', 'picks', picks, 'i32', [items]);
  return new Tensor(dotting, [x, table, picks], [items, points]);
}
