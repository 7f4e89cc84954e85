import type { Primitive } from '../graph/primitive.ts';
import { checkShape, sizeOf } from '../graph/shape.ts';
import { arange } from '../graph/sources.ts';
import { expectTensor, Tensor } from '../graph/tensor.ts';

const gathering: Primitive = {
  kind: 'kernel',
  name: 'gather',
  gradient(gradient, node) {
    const [batch, rows] = node.input(0).shape;
    const scattered = scatterAdd(gradient, node.input(1), rows);
    return batch === 1 ? scattered.sum(0, { keep: true }) : scattered;
  },
};

/**
 * Picks rows: `x` [batch or 1, rows, …] and `indices` i32 [batch, picks] give [batch, picks, …]. An index outside
 * the rows, such as the −1 that pads a list, gives 0 in f32 and −1 in i32.
 */
export function gather(x: Tensor, indices: Tensor): Tensor {
  const [batch, picks] = expectTensor('gather', 'indices', indices, 'i32', [-1, -1]);
  const [own, rows, ...rest] = x.shape;
  expectTensor('gather', 'x', x, x.dtype, [own === 1 ? 1 : batch, -1, ...rest]);
  const width = sizeOf(rest);
  const picked = new Tensor(
    gathering,
    [x.reshape([own, rows, width]), indices],
    [batch, picks, width],
    x.dtype,
  );
  return picked.reshape([batch, picks, ...rest]);
}

const scattering: Primitive = {
  kind: 'kernel',
  name: 'scatterAdd',
  gradient: (gradient, node) => gather(gradient, node.input(1)),
};

/** Sums `values` [batch, picks, width] into the rows that `indices` name, giving [batch, rows, width]. */
export function scatterAdd(values: Tensor, indices: Tensor, rows: number): Tensor {
  const [batch, picks, width] = expectTensor('scatterAdd', 'values', values, 'f32', [-1, -1, -1]);
  expectTensor('scatterAdd', 'indices', indices, 'i32', [batch, picks]);
  return new Tensor(scattering, [values, indices], checkShape('scatterAdd', [batch, rows, width]));
}

/** i32 […] → f32 […, count]. An index outside the count gives a row of zeros. */
export const oneHot = (indices: Tensor, count: number): Tensor => indices.unsqueeze(-1).equal(arange(count));

/** How many entries of each padded list i32 [batch, capacity] are not negative, as i32 [batch]. */
export const countRows = (indices: Tensor): Tensor => indices.greaterEqual(0).sum(1).cast('i32');
