import { gather, type Tensor, tensor } from '@det/core';

/** For each cell of a map, its 3×3 neighbours' indices, and −1 outside, as i32 [1, cells, 9]. */
function neighbourTable(rows: number, columns: number): Tensor {
  const table = new Int32Array(rows * columns * 9).map((_, entry) => {
    const cell = Math.floor(entry / 9);
    const row = Math.floor(cell / columns) + Math.floor((entry % 9) / 3) - 1;
    const column = (cell % columns) + (entry % 3) - 1;
    return row >= 0 && row < rows && column >= 0 && column < columns ? row * columns + column : -1;
  });
  return tensor(table, [1, rows * columns, 9]);
}

/**
 * The zero-padded 3×3 patches around some cells of a pyramid, as [N·K, 3, 3, C]. `cells` is i32 [N, K] and counts
 * through the maps [N, H, W, C] in order.
 */
export function gatherPatches(maps: readonly Tensor[], cells: Tensor): Tensor {
  let first = 0;
  const patches = maps.map((map) => {
    const [batch, rows, columns, channels] = map.shape;
    // Another level's cells fall outside this table, and so give zeros.
    const neighbours = gather(neighbourTable(rows, columns), cells.sub(first)).reshape([batch, -1]);
    first += rows * columns;
    return gather(map.reshape([batch, -1, channels]), neighbours).reshape([-1, 3, 3, channels]);
  });
  return patches.reduce((sum, level) => sum.add(level));
}
