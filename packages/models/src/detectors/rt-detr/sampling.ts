// Multi-scale deformable attention (Zhu et al., 2021): each head of a query reads a few points around the query's box.
import { type Conv2d, deformableSum, Module, softmax, type Tensor, tensor } from '@det/core';
import { dense } from '../../parts/transformer/layers.ts';

export interface Pyramid {
  /** [N, cells, 1, C]: each level's cells, row by row. */
  cells: Tensor;
  /** Each level's rows and columns. */
  levels: [number, number][];
}

export interface SamplingOptions {
  channels: number;
  heads: number;
  /** How many points each head samples, level by level. */
  points: readonly number[];
}

/** A value for each point of each head. `rank` counts from 0 among the `count` points of its level. */
const forPoints = <Value>(
  { heads, points }: SamplingOptions,
  describe: (head: number, rank: number, count: number) => Value,
): Value[] =>
  Array.from({ length: heads }).flatMap((_, head) =>
    points.flatMap((count) => Array.from({ length: count }, (_, rank) => describe(head, rank, count))),
  );

/** Each head starts out looking its own way, with its points ever further from the box's centre. */
const firstOffsets = (options: SamplingOptions): number[] =>
  forPoints(options, (head, rank) => {
    const angle = (2 * Math.PI * head) / options.heads;
    const way = [Math.cos(angle), Math.sin(angle)];
    return way.map((part) => (part / Math.max(...way.map(Math.abs))) * (rank + 1));
  }).flat();

export class DeformableSampling extends Module {
  readonly offsets: Conv2d;
  readonly weights: Conv2d;
  readonly #options: SamplingOptions;

  constructor(options: SamplingOptions) {
    super();
    const bias = firstOffsets(options);
    this.offsets = dense(options.channels, bias.length, { deviation: 0, bias });
    this.weights = dense(options.channels, bias.length / 2, { deviation: 0 });
    this.#options = options;
  }

  /** What the tokens `placed` [N, Q, 1, C] find in the pyramid around their `boxes` [N, Q, 1, 4], in their own shape. */
  sample(placed: Tensor, boxes: Tensor, { cells, levels }: Pyramid): Tensor {
    const { heads, points } = this.#options;
    const [batch, queries] = placed.shape;
    // An offset of its level's number of points reaches the box's edge.
    const shares = tensor(forPoints(this.#options, (_, __, count) => 0.5 / count));
    const places = this.offsets
      .forward(placed)
      .reshape([batch, queries, -1, 2])
      .mul(boxes.slice(3, 2, 4).mul(shares.unsqueeze(1)))
      .add(boxes.slice(3, 0, 2));
    const weights = softmax(this.weights.forward(placed).reshape([batch, queries, heads, -1]));
    const values = cells.reshape([batch, cells.shape[1], heads, -1]);
    return deformableSum(values, levels, places.reshape([...weights.shape, 2]), weights, points).reshape(
      placed.shape,
    );
  }
}
