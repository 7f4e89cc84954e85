import {
  type Arguments,
  IGNORED,
  type ImageSize,
  type LoadedImage,
  NOTHING,
  Random,
  roundUp,
  seedOf,
  type Tensor,
} from '@det/core';
import {
  type Augmentation,
  type Detector,
  type ImageInputs,
  imageArguments,
  loadFor,
  resizedSize,
  type Targets,
} from '@det/models';
import { LRUCache } from 'lru-cache';
import type { Sample } from '../data/dataset.ts';
import { drawZoom, resolveAugmentation, type VariedImage, vary } from './augmentation.ts';

export type BatchInputs = ImageInputs & Record<Exclude<keyof Targets, 'masks'> | 'variations', Tensor>;

export interface Batch {
  samples: Sample[];
  inputs: Arguments<BatchInputs>;
  canvas: ImageSize;
}

export interface BatchOptions {
  batch: number;
  seed: number;
  augmentation?: Partial<Augmentation>;
}

/** Decoded images are kept up to this many bytes, which spares a small data set all decoding after one epoch. */
const cacheBytes = 256 * 2 ** 20;

/**
 * The batches of a run. Each depends only on the seed and its step. Images decode on sharp's threads, and the
 * engine's carry out the variations that are drawn here.
 */
export class Batches {
  readonly stepsPerEpoch: number;
  readonly #size: number;
  readonly #augmentation: Augmentation;
  /** Room for the objects of the fullest image. */
  readonly #capacity: number;
  readonly #images: LRUCache<string, LoadedImage>;
  #order: { epoch: number; batches: Sample[][] } | undefined;

  constructor(
    readonly model: Detector,
    readonly samples: readonly Sample[],
    readonly options: BatchOptions,
  ) {
    this.#size = Math.min(options.batch, samples.length);
    this.#augmentation = resolveAugmentation(model, options.augmentation);
    this.stepsPerEpoch = Math.ceil(samples.length / this.#size);
    this.#capacity = samples.reduce((most, { objects }) => Math.max(most, objects.length), 1);
    this.#images = new LRUCache({ maxSize: cacheBytes, sizeCalculation: ({ pixels }) => pixels.data.length });
  }

  /** The batches from `first` on. Each is loaded while the one before it is in use. */
  async *from(first: number): AsyncGenerator<Batch, never> {
    let next = this.at(first);
    for (let step = first + 1; ; step++) {
      const batch = await next;
      next = this.at(step);
      // Its failure is thrown when its turn comes.
      next.catch(() => {});
      yield batch;
    }
  }

  async at(step: number): Promise<Batch> {
    const { seed } = this.options;
    const { scale, scaleEvery } = this.#augmentation;
    const samples = this.#epoch(Math.floor(step / this.stepsPerEpoch))[step % this.stepsPerEpoch];
    const random = new Random(seed, 'augmentation', step);
    const zoom = drawZoom(this.model, scale, new Random(seed, 'scale', Math.floor(step / scaleEvery)));
    const loaded = await Promise.all(samples.map(({ file }) => this.#load(file)));
    const sizeOf = (window: ImageSize): ImageSize => resizedSize(window, this.model.preprocessing, zoom);
    const images = samples.map((sample, index) =>
      vary(sample, loaded[index].pixels, this.#augmentation, sizeOf, random),
    );
    const seeds = Int32Array.from(samples, (_, index) => seedOf(seed, 'sample', step * this.#size + index));
    const inputs = {
      ...imageArguments(images),
      ...this.#targets(images),
      variations: {
        shape: [images.length, 16],
        data: Float32Array.from(images.flatMap(({ variation }) => variation)),
      },
      seeds: { shape: [seeds.length], data: seeds },
      imageLabels: {
        shape: [samples.length],
        data: Int32Array.from(samples, ({ imageClass }) => imageClass ?? NOTHING),
      },
      seen: { shape: [], data: Float32Array.of(step * this.#size) },
    };
    return { samples, inputs, canvas: this.#canvas(images) };
  }

  /** Wide and tall images go into separate batches, to need less padding. The last batch is filled with repeats. */
  #epoch(epoch: number): Sample[][] {
    if (this.#order?.epoch === epoch) return this.#order.batches;
    const random = new Random(this.options.seed, 'order', epoch);
    const isTall = ({ width, height }: Sample): number => Number(height > width);
    const order = random.shuffle(this.samples).sort((a, b) => isTall(a) - isTall(b));
    const batches = Array.from({ length: this.stepsPerEpoch }, (_, index) => {
      const end = Math.min((index + 1) * this.#size, order.length);
      return order.slice(end - this.#size, end);
    });
    this.#order = { epoch, batches: random.shuffle(batches) };
    return this.#order.batches;
  }

  async #load(file: string): Promise<LoadedImage> {
    const image = this.#images.get(file) ?? (await loadFor(file, this.model.preprocessing));
    this.#images.set(file, image);
    return image;
  }

  /** Larger images round up more coarsely, so that the canvases stay few. */
  #canvas(images: readonly ImageSize[]): ImageSize {
    const { stride } = this.model.network;
    const { size, fit } = this.model.preprocessing;
    const bucket = fit === 'stretch' ? stride : roundUp(size / 20, Math.max(stride, 32));
    const side = (name: keyof ImageSize): number =>
      roundUp(Math.max(...images.map((image) => image[name])), bucket);
    return { width: side('width'), height: side('height') };
  }

  #targets(images: readonly VariedImage[]) {
    const shape = [images.length, this.#capacity];
    const labels = new Int32Array(images.length * this.#capacity).fill(NOTHING);
    const boxes = new Float32Array(4 * labels.length);
    images.forEach(({ objects }, index) => {
      objects.forEach(({ box, classId, crowd }, position) => {
        const row = index * this.#capacity + position;
        boxes.set([box.x1, box.y1, box.x2, box.y2], 4 * row);
        labels[row] = crowd ? IGNORED : classId;
      });
    });
    return { boxes: { shape: [...shape, 4], data: boxes }, labels: { shape, data: labels } };
  }
}
