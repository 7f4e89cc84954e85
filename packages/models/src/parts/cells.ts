import { arange, concat, type Tensor } from '@det/core';

/** The column and row of each cell of a map [N, H, W, …], counted row by row, as [1, H·W, 2]. */
export function cellCorners({ shape: [, rows, columns] }: Tensor): Tensor {
  const cells = arange(rows * columns).reshape([1, -1, 1]);
  const y = cells.div(columns);
  return concat([cells.sub(y.mul(columns)), y], 2).cast('f32');
}
