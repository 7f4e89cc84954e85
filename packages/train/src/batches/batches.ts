import { type Arguments, DetError, type ImageSize, NOTHING, Random, roundUp, seedOf } from '@det/core';
import { memoryLimit } from '@det/core/internal';
import {
  type Augmentation,
  type Network,
  type Preprocessing,
  proposeRegions,
  type Targets,
} from '@det/models';
import { loadFor, resizedSize } from '@det/models/internal';
import { imageOf, type Sample } from '../data/dataset.ts';
import { fieldsOf } from '../fields/fields.ts';
import { objectArguments, type VariedImage, type VariedInputs, variedArguments } from './arguments.ts';
import { resolveAugmentation } from './augmentation.ts';
import { envelope, groupByShape, listScales } from './canvases.ts';
import { listCapacities } from './capacities.ts';
import { type Decoded, ImageCache } from './image-cache.ts';
import { moveObjects, moveProposals } from './objects.ts';
import { Order } from './order.ts';
import { type Composition, compose, piecesPerImage } from './pieces.ts';
import { listParts, type Member, type Part } from './shard.ts';

export type BatchInputs = VariedInputs & { [Name in keyof Targets]: Targets[Name] };

export interface Batch {
  /** The sample that each image is built on. */
  samples: Sample[];
  /** What each image shows, with the samples that mosaic and mixup added. */
  images: VariedImage[];
  inputs: Arguments<BatchInputs>;
  canvas: ImageSize;
  /** Its share of the images that all ranks take at once. */
  share: number;
  /** Their share of the global batch, which fewer ranks than a run began with take in rounds. */
  roundShare: number;
}

/** What batches depend on. A `Detector` has it. */
export interface BatchedModel {
  network: Pick<
    Network,
    'stride' | 'fixedSize' | 'augmentation' | 'learnsFrom' | 'fieldSettings' | 'proposals'
  >;
  preprocessing: Preprocessing;
}

export interface BatchOptions {
  /** Images a batch, on each rank. */
  batch: number;
  /** Each rank gets its part of the batches that one process would get with `globalBatch`. */
  ranks?: Member;
  /** By default, `batch` for each rank. A larger one is spread over several `rounds`. */
  globalBatch?: number;
  /** Decides the order of the images and every random choice. */
  seed: number;
  /** Replaces parts of the default augmentation. */
  augmentation?: Partial<Augmentation>;
  /** How many bytes of decoded images to keep for later epochs. By default, an eighth of the memory, up to 2 GiB. */
  cacheBytes?: number;
}

export const defaultCacheBytes = (): number => Math.min(memoryLimit() / 8, 2 ** 31);
/** Mosaic and mixup choose among this many images of earlier steps, which are still decoded, and their batch's. */
const partnerImages = 16;
/** At least this many images, and two batches, are decoded ahead of their turn. */
const imagesAhead = 8;

/**
 * The batches of a run. Each depends only on the seed, its step and `steps`. Images decode on sharp's threads, and
 * the engine's carry out the variations that are drawn here.
 */
export class Batches {
  readonly stepsPerEpoch: number;
  /** How many steps in a row share out one global batch. */
  readonly rounds: number;
  /** How many batches the run takes. Once it is set, mosaic and mixup stop at the share `mixUntil` of them. */
  steps: number | undefined;
  /** How many decoded images it holds at a time, besides those that it keeps for later epochs. */
  readonly imagesInUse: number;
  readonly #augmentation: Augmentation;
  readonly #pieces: number;
  readonly #order: Order;
  readonly #parts: Part[];
  readonly #scales: number[];
  readonly #capacities: number[];
  readonly #stepsBehind: number;
  readonly #stepsAhead: number;
  readonly #cache: ImageCache;

  constructor(
    readonly model: BatchedModel,
    readonly samples: readonly Sample[],
    readonly options: BatchOptions,
  ) {
    if (samples.length === 0) throw new DetError('bad-dataset', 'There are no images to make batches of.');
    const { network, preprocessing } = model;
    const { cacheBytes = defaultCacheBytes(), ranks = { rank: 0, size: 1 } } = options;
    const whole = Math.min(options.globalBatch ?? options.batch * ranks.size, samples.length);
    if (whole < ranks.size) {
      throw new DetError(
        'bad-option',
        `A batch has ${whole} images in all, too few for ${ranks.size} ranks. Start at most ${whole}.`,
        { option: 'batch' },
      );
    }
    this.#parts = listParts(whole, options.batch, ranks);
    this.rounds = this.#parts.length;
    const batch = Math.max(...this.#parts.map(({ start, end }) => end - start));
    this.#augmentation = resolveAugmentation(network, options.augmentation);
    this.#pieces = piecesPerImage(this.#augmentation);
    this.#order = new Order(groupByShape(samples, preprocessing), whole, options.seed);
    this.stepsPerEpoch = this.#order.stepsPerEpoch * this.rounds;
    this.#scales = listScales(preprocessing, network.stride, this.#augmentation.scale);
    this.#capacities = listCapacities(samples, batch, this.#pieces);
    this.#stepsBehind = this.#pieces > 1 ? Math.ceil(partnerImages / batch) : 0;
    this.#stepsAhead = Math.max(2, Math.ceil(imagesAhead / batch));
    this.imagesInUse = batch * (this.#stepsBehind + 1 + this.#stepsAhead);
    this.#cache = new ImageCache((sample) => this.#decode(sample), {
      bytes: cacheBytes,
      recent: this.imagesInUse,
    });
  }

  /** A canvas that holds that of any step. */
  get largestCanvas(): ImageSize {
    return this.#canvas(envelope(this.#order.groups), Math.max(...this.#scales));
  }

  /** Keeps at most `bytes` more of decoded images for later epochs, and gives how many it may now keep. */
  limitCache(bytes: number): number {
    return this.#cache.limit(bytes);
  }

  /** Decodes now the images that it will keep, for as long as `goesOn`. */
  fillCache(goesOn: () => boolean): Promise<void> {
    return this.#cache.fill(this.samples, goesOn);
  }

  /** The batches from `first` on. The images of the next few decode while one is in use. */
  async *from(first: number): AsyncGenerator<Batch, never> {
    for (let step = first, fetched = first; ; step++) {
      for (; fetched <= step + this.#stepsAhead; fetched++) {
        for (const sample of this.#partAt(fetched).samples) this.#cache.prefetch(sample);
      }
      yield this.at(step);
    }
  }

  async at(step: number): Promise<Batch> {
    const { network, preprocessing } = this.model;
    const { seed } = this.options;
    const augmentation = this.#augmentation;
    const { samples, shape, turn, start, share, roundShare } = this.#partAt(step);
    const scale = new Random(seed, 'scale', Math.floor(turn / augmentation.scaleEvery)).pick(this.#scales);
    const canvas = this.#canvas(shape, scale);
    const sizeOf = (window: ImageSize): ImageSize => resizedSize(window, preprocessing, scale);
    const partners = this.#partners(step);
    const seen = turn * this.#order.batch;
    const images = await Promise.all(
      samples.map((sample, index) => {
        const random = new Random(seed, 'augmentation', seen + start + index);
        return this.#vary(compose(sample, { augmentation, canvas, sizeOf, partners, random }));
      }),
    );
    const fullest = Math.max(...images.map(({ objects }) => objects.length));
    const capacity = this.#capacities.find((room) => room >= fullest) ?? fullest;
    const perImage = (valueAt: (sample: Sample, index: number) => number) => ({
      shape: [samples.length],
      data: Int32Array.from(samples, valueAt),
    });
    const inputs = {
      ...variedArguments(images, this.#pieces, network.proposals?.training),
      ...objectArguments(images, capacity),
      ...Object.fromEntries(
        fieldsOf(network).map((field) => [
          field.target,
          field.pack(images, capacity, network.fieldSettings ?? {}),
        ]),
      ),
      seeds: perImage((_, index) => seedOf(seed, 'sample', seen + start + index)),
      imageLabels: perImage(({ imageClass }) => imageClass ?? NOTHING),
      seen: { shape: [], data: Float32Array.of(seen) },
    };
    // Crowded batches are rare, so they share one shape rather than compile a program for each.
    const isCrowded = capacity > this.#capacities[0];
    return {
      samples,
      images,
      inputs,
      canvas: isCrowded ? this.#canvas(envelope(this.#order.groups), scale) : canvas,
      share,
      roundShare,
    };
  }

  /** `turn` numbers the global batches. Their parts take the whole's shape, so that no rank waits for a slower one. */
  #partAt(step: number): Part & { samples: Sample[]; shape: ImageSize; turn: number } {
    const [turn, part] = [Math.floor(step / this.rounds), this.#parts[step % this.rounds]];
    const { samples, shape } = this.#order.at(turn);
    return { ...part, samples: samples.slice(part.start, part.end), shape, turn };
  }

  #canvas(shape: ImageSize, scale: number): ImageSize {
    const side = (extent: number): number =>
      roundUp(Math.max(1, Math.round(extent * scale)), this.model.network.stride);
    return { width: side(shape.width), height: side(shape.height) };
  }

  #partners(step: number): Sample[] {
    if (this.#pieces === 1) return [];
    if (this.steps !== undefined && step >= this.#augmentation.mixUntil * this.steps) return [];
    const first = Math.max(0, step - this.#stepsBehind);
    return Array.from({ length: this.#stepsBehind + 1 }, (_, at) => this.#partAt(first + at).samples)
      .flat()
      .filter(({ imageClass }) => imageClass === undefined);
  }

  async #vary({ pieces, ...frame }: Composition): Promise<VariedImage> {
    const decoded = await Promise.all(pieces.map(({ sample }) => this.#cache.get(sample)));
    const lists = decoded.map(({ proposals }) => proposals);
    return {
      ...frame,
      pieces: pieces.map((piece, at) => ({ ...piece, pixels: decoded[at].pixels })),
      objects: pieces.flatMap((piece) => moveObjects(piece, this.#augmentation.minVisible)),
      proposals: moveProposals(pieces, lists, this.model.network.proposals?.training ?? 0),
    };
  }

  async #decode(sample: Sample): Promise<Decoded> {
    const { network, preprocessing } = this.model;
    const input = await imageOf(sample);
    const count = network.proposals?.training;
    const [{ pixels, width, height }, proposals] = await Promise.all([
      loadFor(input, preprocessing),
      count ? (sample.proposals ?? proposeRegions(input, { count })) : new Float32Array(0),
    ]);
    if (sample.image && (width !== sample.width || height !== sample.height)) {
      throw new DetError(
        'bad-dataset',
        `The sample ${sample.file} says that it is ${sample.width}×${sample.height}, but its image is ` +
          `${width}×${height}. Give the size of the upright image, and the boxes in its pixels.`,
      );
    }
    return { pixels, proposals };
  }
}
