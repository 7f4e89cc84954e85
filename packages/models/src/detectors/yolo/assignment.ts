import { arange, boxAreas, boxCentres, type Tensor, tensor, where } from '@det/core';
import type { ImageBatch } from '../../network/network.ts';

/** The width and height of one cell of a map [N, H, W, …], in pixels of the canvas. */
export const cellSize = ({ shape }: Tensor, { pixels }: ImageBatch): [number, number] => [
  pixels.shape[2] / shape[2],
  pixels.shape[1] / shape[1],
];

/** The cell of `map` that holds the centre of each of `boxes` [N, G, 4], as i32 [N, G], counted row by row. */
export function cellsOf(boxes: Tensor, map: Tensor, images: ImageBatch): Tensor {
  const [, rows, columns] = map.shape;
  return boxCentres(boxes)
    .div(tensor(cellSize(map, images)))
    .floor()
    .clamp(0, tensor([columns - 1, rows - 1]))
    .mul(tensor([1, columns]))
    .sum(-1)
    .cast('i32');
}

/**
 * A place can predict only one object, so of those that claim the same one in `claims` i32 [N, G], the smallest
 * keeps it. The others get −1, and so do padding and crowds.
 */
export function settleClaims(claims: Tensor, boxes: Tensor, labels: Tensor): Tensor {
  const wanted = where(labels.greaterEqual(0), claims, -1);
  const [areas, order] = [boxAreas(boxes), arange(claims.shape[1]).unsqueeze(0)];
  const [own, rival] = [areas.unsqueeze(2), areas.unsqueeze(1)];
  const yields = where(rival.equal(own), order.unsqueeze(1).less(order.unsqueeze(2)), rival.less(own));
  const beaten = wanted.unsqueeze(2).equal(wanted.unsqueeze(1)).mul(yields).max(2);
  return where(beaten, -1, wanted);
}
