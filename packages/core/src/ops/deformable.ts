import { concat } from '../graph/layout.ts';
import type { Primitive } from '../graph/primitive.ts';
import { expectTensor, Tensor } from '../graph/tensor.ts';
import { padEnd } from './pad-end.ts';
import type { Pair } from './window.ts';

const maxLevels = 8;

const sampling: Primitive = {
  kind: 'kernel',
  name: 'deformableSum',
  gradient(dy, node, index) {
    const [inputs, { shape }] = [[...node.inputs, dy], node.input(index)];
    const run = (primitive: Primitive, result: readonly number[]): Tensor =>
      new Tensor(primitive, inputs, result, 'f32', node.attributes);
    if (index === 0) return run({ kind: 'kernel', name: 'deformableValueGradient' }, shape);
    const ofPoints = run({ kind: 'kernel', name: 'deformablePointGradient' }, [...node.input(2).shape, 3]);
    return index === 1 ? ofPoints.slice(-1, 0, 2) : ofPoints.slice(-1, 2, 3).reshape(shape);
  },
};

/** [N, Q, heads, all points, …] → [N, Q, heads, levels, the most points, …], where `filler` fills the shorter levels. */
function byLevel(listed: Tensor, counts: readonly number[], filler: number): Tensor {
  const most = Math.max(...counts);
  const shape = listed.shape.toSpliced(3, 1, counts.length, most);
  if (counts.every((count) => count === most)) return listed.reshape(shape);
  let end = 0;
  const levels = counts.map((count) => {
    end += count;
    return padEnd(listed.slice(3, end - count, end), 3, most, filler);
  });
  return concat(levels, 3).reshape(shape);
}

/**
 * The sampling of deformable attention (Zhu et al., 2021): for each head of each query, a weighted sum of bilinear
 * samples, as [N, Q, heads, depth].
 *
 * `values` [N, cells, heads, depth] holds the cells of maps, row by row, whose rows and columns are `levels`. Outside a
 * map are zeros. `points` [N, Q, heads, levels, P, 2] are x and y as shares of a map's sides, and `weights` are
 * [N, Q, heads, levels, P].
 *
 * With `counts`, each level has its own number of points. One axis then lists them, level after level, so `points` are
 * [N, Q, heads, all points, 2] and `weights` are [N, Q, heads, all points].
 */
export function deformableSum(
  values: Tensor,
  levels: readonly Pair[],
  points: Tensor,
  weights: Tensor,
  counts?: readonly number[],
): Tensor {
  const op = 'deformableSum';
  if (counts) {
    if (counts.length !== levels.length || !counts.every((count) => Number.isInteger(count) && count > 0)) {
      throw new Error(
        `${op}: expected a positive count for each of ${levels.length} levels, got [${counts}]`,
      );
    }
    expectTensor(op, 'weights', weights, 'f32', [-1, -1, -1, counts.reduce((sum, count) => sum + count)]);
    expectTensor(op, 'points', points, 'f32', [...weights.shape, 2]);
    // The points that fill a level lie outside its map, where nothing is read.
    return deformableSum(values, levels, byLevel(points, counts, -2), byLevel(weights, counts, 0));
  }
  if (levels.length > maxLevels) throw new Error(`${op}: ${levels.length} levels are more than ${maxLevels}`);
  const cells = levels.reduce((sum, [rows, columns]) => sum + rows * columns, 0);
  const [batch, , heads, depth] = expectTensor(op, 'values', values, 'f32', [-1, cells, -1, -1]);
  const [, queries] = expectTensor(op, 'weights', weights, 'f32', [batch, -1, heads, levels.length, -1]);
  expectTensor(op, 'points', points, 'f32', [...weights.shape, 2]);
  return new Tensor(sampling, [values, points, weights], [batch, queries, heads, depth], 'f32', {
    levels: levels.flat(),
  });
}
