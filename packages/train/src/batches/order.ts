import { type ImageSize, Random } from '@det/core';
import { LRUCache } from 'lru-cache';
import type { Sample } from '../data/dataset.ts';
import { envelope, type ShapeGroup } from './canvases.ts';

/** Which samples each step takes. A batch's are of like shape, and an epoch's last is filled with repeats. */
export class Order {
  readonly stepsPerEpoch: number;
  readonly #groupOf: ShapeGroup[];
  /** The steps around an epoch's end look into both epochs. */
  readonly #epochs = new LRUCache<number, { samples: Sample[]; starts: number[] }>({
    max: 4,
    memoMethod: (epoch) => this.#shuffle(epoch),
  });

  constructor(
    readonly groups: readonly ShapeGroup[],
    readonly batch: number,
    readonly seed: number,
  ) {
    this.#groupOf = groups.flatMap((group) => group.samples.map(() => group));
    this.stepsPerEpoch = Math.ceil(this.#groupOf.length / batch);
  }

  /** A step's samples, and a size that holds each once resized. */
  at(step: number): { samples: Sample[]; shape: ImageSize } {
    const { samples, starts } = this.#epochs.memo(Math.floor(step / this.stepsPerEpoch));
    const start = starts[step % this.stepsPerEpoch];
    const end = start + this.batch;
    return { samples: samples.slice(start, end), shape: envelope(this.#groupOf.slice(start, end)) };
  }

  /** The groups keep their places, so the few batches that span two have the same shapes in every epoch. */
  #shuffle(epoch: number): { samples: Sample[]; starts: number[] } {
    const random = new Random(this.seed, 'order', epoch);
    const samples = this.groups.flatMap((group) => random.shuffle(group.samples));
    const starts = Array.from({ length: this.stepsPerEpoch }, (_, index) =>
      Math.min(index * this.batch, samples.length - this.batch),
    );
    return { samples, starts: random.shuffle(starts) };
  }
}
