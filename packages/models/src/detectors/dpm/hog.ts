// Histograms of oriented gradients, in the form of Felzenszwalb et al. (2010).
import { averagePool2d, concat, conv2d, full, Module, oneHot, type Tensor, tensor, where } from '@det/core';
import type { Backbone } from '../../network/backbone.ts';

/** In half a turn. */
const orientations = 9;
/** The most that a normalised bin counts. */
const truncation = 0.2;
/**
 * Gradients tie wherever an image is flat or has an upright edge. A lead must exceed this, in grey levels or their
 * squares, so that rounding decides no bin and every device gives the same features.
 */
const leastLead = 0.007;

/** At each pixel but the outermost, the gradient of the colour that changes most, as two of [N, H − 2, W − 2]. */
function strongestGradients(pixels: Tensor): Tensor[] {
  const [batch, height, width] = pixels.shape;
  let strongest = Array.from({ length: 3 }, () => full([], 0));
  for (let colour = 0; colour < 3; colour++) {
    const plane = pixels.slice(3, colour, colour + 1).reshape([batch, height, width]);
    const from = (row: number, column: number): Tensor =>
      plane.slice(1, row, row + height - 2).slice(2, column, column + width - 2);
    const [dx, dy] = [from(1, 2).sub(from(1, 0)), from(2, 1).sub(from(0, 1))];
    const energy = dx.square().add(dy.square());
    const leads = energy.greater(strongest[2].add(leastLead));
    strongest = [dx, dy, energy].map((value, at) => where(leads, value, strongest[at]));
  }
  return strongest.slice(0, 2);
}

/** The nearest of 18 directions, counted from +x toward +y, as i32. */
function directionOf(dx: Tensor, dy: Tensor): Tensor {
  const sign = where(dy.less(0), -1, 1);
  const [x, y] = [dx.mul(sign), dy.abs()];
  let direction = dy.less(0).mul(orientations);
  for (let border = 0.5; border < orientations; border++) {
    const angle = (Math.PI * border) / orientations;
    const beyond = y.mul(Math.cos(angle)).sub(x.mul(Math.sin(angle)));
    direction = direction.add(beyond.greater(leastLead));
  }
  return where(direction.less(2 * orientations), direction, 0).cast('i32');
}

/** Each pixel votes with its gradient's length, shared among the four nearest cells. It gives [N, H / cell, W / cell, 18]. */
function histograms(pixels: Tensor, cell: number): Tensor {
  const [dx, dy] = strongestGradients(pixels);
  const bins = 2 * orientations;
  const lengths = dx.square().add(dy.square()).sqrt();
  const votes = oneHot(directionOf(dx, dy), bins).mul(lengths.unsqueeze(3));
  const tent = Array.from({ length: 2 * cell }, (_, tap) => 1 - Math.abs(tap + 0.5 - cell) / cell);
  const filter = tensor(Array.from({ length: bins }, () => tent).flat());
  // One more stands for the outermost pixels.
  const padding = cell / 2 + 1;
  const rows = conv2d(votes, filter.reshape([bins, -1, 1, 1]), {
    stride: [cell, 1],
    padding: [padding, 0],
    groups: bins,
  });
  return conv2d(rows, filter.reshape([bins, 1, -1, 1]), {
    stride: [1, cell],
    padding: [0, padding],
    groups: bins,
  });
}

/**
 * `pixels` [N, H, W, 3] in grey levels give [N, H / cell, W / cell, 31], for an even `cell`. A cell has 18 directions, 9
 * orientations that ignore the contrast's sign, and its energy against each of the four blocks of 2×2 cells around it.
 */
export function hog(pixels: Tensor, cell: number): Tensor {
  const signed = histograms(pixels, cell);
  const [, rows, columns] = signed.shape;
  const unsigned = signed.slice(3, 0, orientations).add(signed.slice(3, orientations, 2 * orientations));
  const energies = unsigned.square().sum(3, { keep: true });
  const norms = averagePool2d(energies, 2, { stride: 1, padding: 1 }).mul(4).add(1e-4).sqrt();
  const both = concat([signed, unsigned], 3);
  const normalised = [1, 0].flatMap((left) =>
    [1, 0].map((top) =>
      both.div(norms.slice(1, top, top + rows).slice(2, left, left + columns)).minimum(truncation),
    ),
  );
  // Each sum is divided by the root of its number of terms.
  const overBlocks = normalised.reduce((sum, block) => sum.add(block)).div(2);
  const overDirections = normalised.map((block) =>
    block
      .slice(3, 0, 2 * orientations)
      .sum(3, { keep: true })
      .div(Math.sqrt(2 * orientations)),
  );
  return concat([overBlocks, ...overDirections], 3);
}

/** HOG as a backbone without weights, with cells of 4 and of 8 pixels. */
export class Hog extends Module implements Backbone {
  readonly features = [4, 8].map((stride) => ({ channels: 3 * orientations + 4, stride }));
  /** The mean makes a canvas's padding grey. */
  readonly normalisation = { mean: [128, 128, 128], deviation: [1, 1, 1] };

  forward(pixels: Tensor): Tensor[] {
    return this.features.map(({ stride }) => hog(pixels, stride));
  }

  publishedName(name: string): string {
    return name;
  }
}
