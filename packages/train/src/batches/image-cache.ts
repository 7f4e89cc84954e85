import type { Pixels } from '@det/core';
import { LRUCache } from 'lru-cache';
import type { Sample } from '../data/dataset.ts';

/** What a step needs of a sample, besides its labels. */
export interface Decoded {
  /** They may have been shrunk. */
  pixels: Pixels;
  /** x1, y1, x2, y2 of each, in the sample's pixels. Empty for a network that takes none. */
  proposals: Float32Array;
}

/**
 * Decoded samples. The first to arrive stay for good, up to `bytes`: under a new shuffle each epoch, a cache of the
 * latest would lose nearly every image before its next turn. Of the others, the `recent` last stay.
 */
export class ImageCache {
  readonly #kept = new Map<Sample, Promise<Decoded>>();
  readonly #recent: LRUCache<Sample, Promise<Decoded>>;
  readonly #decode: (sample: Sample) => Promise<Decoded>;
  #room: number;

  constructor(decode: (sample: Sample) => Promise<Decoded>, limits: { bytes: number; recent: number }) {
    this.#decode = decode;
    this.#room = limits.bytes;
    this.#recent = new LRUCache({ max: limits.recent });
  }

  get(sample: Sample): Promise<Decoded> {
    return this.#kept.get(sample) ?? this.#recent.peek(sample) ?? this.#start(sample);
  }

  /** Lets it take at most `bytes` more, and gives how many it may now take. */
  limit(bytes: number): number {
    this.#room = Math.max(0, Math.min(this.#room, bytes));
    return this.#room;
  }

  /** Decodes `samples` while they can be kept and `goesOn`. A failure is left for `get` to meet. */
  async fill(samples: readonly Sample[], goesOn: () => boolean): Promise<void> {
    const atOnce = this.#recent.max;
    for (let at = 0; at < samples.length && goesOn(); at += atOnce) {
      const some = samples.slice(at, at + atOnce);
      await Promise.allSettled(some.map((sample) => this.get(sample)));
      if (!some.every((sample) => this.#kept.has(sample))) return;
    }
  }

  /** Starts on a sample, or counts it as recent again. A failure is left for `get` to meet. */
  prefetch(sample: Sample): void {
    if (!this.#recent.get(sample)) void this.get(sample);
  }

  #start(sample: Sample): Promise<Decoded> {
    const decoded = this.#decode(sample);
    this.#recent.set(sample, decoded);
    decoded.then(
      ({ pixels, proposals }) => {
        const bytes = pixels.data.byteLength + proposals.byteLength;
        if (bytes > this.#room) return;
        this.#room -= bytes;
        this.#kept.set(sample, decoded);
      },
      () => this.#recent.delete(sample),
    );
    return decoded;
  }
}
