import {
  type Box,
  type Compiled,
  compile,
  concat,
  gather,
  type ImageSize,
  NOTHING,
  Random,
  roiAlign,
  seedOf,
  type Tensor,
  topK,
  uniform,
  where,
} from '@det/core';
import { type ImageInputs, prepareImage, toImageBatch } from '../../network/preprocessing.ts';
import type { StageContext, StageSample } from '../../network/stage.ts';
import { matchFrom } from '../../parts/matching.ts';
import { objectArguments } from '../../parts/object-arguments.ts';
import type { ViolaJones } from './viola-jones.ts';

/** A window's grey levels, row by row, normalised so that a feature is their dot product with its filter. */
export type Example = Float32Array;

/** A window is background if its IoU with every object is under this. */
const backgroundIou = 0.35;
/** How many of an image's passing windows are looked at, to find those on the background. */
const candidates = 4096;
/** An image gives at most this many negatives, unless there are too few images for that to be enough. */
const usualQuota = 32;
/** An object's window moves by up to this share of its side, and grows or shrinks by as much. */
const jitter = 0.05;
const imagesAtOnce = 8;

type Inputs = ImageInputs & { boxes: Tensor; labels: Tensor; seed: Tensor };
type Settings = { canvas: ImageSize; quota?: number };

/** Samples `boxes` [1, R, 4] as the scan's pyramid does. Gives [R, height × width], and each one's deviation. */
function cutWindows(grey: Tensor, boxes: Tensor, levels: Tensor, { width, height }: ImageSize) {
  // RoIAlign's output is square, so a box is lengthened and the surplus cut off.
  const size = Math.max(width, height);
  const [x1, y1, x2, y2] = [0, 1, 2, 3].map((at) => boxes.slice(2, at, at + 1));
  const square = concat(
    [x1, y1, x1.add(x2.sub(x1).mul(size / width)), y1.add(y2.sub(y1).mul(size / height))],
    2,
  );
  const pixels = roiAlign([grey], square, levels, { size, scales: [1], samples: 1 })
    .slice(1, 0, height)
    .slice(2, 0, width);
  const inner = pixels.slice(1, 1, height - 1).slice(2, 1, width - 1);
  const deviations = inner
    .sub(inner.mean([1, 2], { keep: true }))
    .square()
    .mean([1, 2], { keep: true })
    .sqrt();
  const windows = pixels.div(deviations.mul((width - 2) * (height - 2))).reshape([-1, height * width]);
  return { windows, deviations };
}

/** Cuts a cascade's training windows from the images. */
export class Examples {
  /** With a `quota`, it cuts that many passing windows that miss `boxes`, and otherwise `boxes` themselves. */
  readonly #cut: Compiled<Inputs, ReturnType<typeof cutWindows>, Settings>;

  constructor(
    readonly network: ViolaJones,
    readonly context: StageContext,
    readonly window: ImageSize,
  ) {
    const { preprocessing, engine } = context.detector;
    this.#cut = compile(({ boxes, labels, seed, ...inputs }: Inputs, { canvas, quota }: Settings) => {
      const images = toImageBatch(inputs, canvas, preprocessing);
      const [grey] = network.backbone.forward(images.pixels);
      if (!quota) return cutWindows(grey, boxes, labels, window);
      const passed = network.scan(images, { grouped: false, limit: candidates });
      const isMistake = matchFrom(backgroundIou, passed.boxes, { boxes, labels })
        .equal(NOTHING)
        .mul(passed.counts);
      const picks = topK(where(isMistake, uniform(seed, candidates, 0), -Infinity), quota);
      return cutWindows(grey, gather(passed.boxes, picks), where(picks.less(0), -1, 0).cast('i32'), window);
    }, engine);
  }

  /** Windows on the objects: each object as often as fills the number that is wanted, and slightly moved each time. */
  async positives(): Promise<Example[]> {
    const { samples, seed } = this.context;
    const { positives, mirror } = this.network.config;
    const objectsOf = ({ objects }: StageSample) => objects.filter(({ crowd }) => !crowd);
    const labelled = samples.filter((sample) => objectsOf(sample).length > 0);
    const copies = Math.max(1, Math.floor(positives / labelled.flatMap(objectsOf).length));
    const found = await this.#collect(labelled, positives, 'cutting out the objects', (sample, index) => {
      const random = new Random(seed, 'positives', index);
      const windows = objectsOf(sample).flatMap((object) =>
        Array.from({ length: copies }, () => ({
          ...object,
          box: this.#windowOn(object.box, sample, random),
        })),
      );
      return this.#cutFrom(sample, windows, 0);
    });
    const { width } = this.window;
    const mirrored = (example: Example): Example =>
      example.map((_, at) => example[at + width - 1 - 2 * (at % width)]);
    return found.map((example, index) => (mirror && index % 2 ? mirrored(example) : example));
  }

  /** Windows on the background that the cascade passes as it stands. `stage` counts from 1. */
  negatives(stage: number): Promise<Example[]> {
    const { samples, seed } = this.context;
    const { negatives } = this.network.config;
    const quota = Math.min(candidates, Math.max(usualQuota, Math.ceil((2 * negatives) / samples.length)));
    return this.#collect(samples, negatives, `finding false alarms for stage ${stage}`, (sample, index) =>
      this.#cutFrom(sample, sample.objects, seedOf(seed, stage, index), quota),
    );
  }

  /** A box of the window's shape and about the object's area, inside the image as the scan's windows are. */
  #windowOn({ x1, y1, x2, y2 }: Box, image: ImageSize, random: Random): Box {
    const { window } = this;
    const wanted =
      Math.sqrt(((x2 - x1) * (y2 - y1)) / (window.width * window.height)) *
      random.between(1 - jitter, 1 + jitter);
    const scale = Math.min(wanted, image.width / window.width, image.height / window.height);
    const [width, height] = [scale * window.width, scale * window.height];
    const start = (centre: number, side: number, length: number): number =>
      Math.max(0, Math.min(centre + side * (random.between(-jitter, jitter) - 0.5), length - side));
    const [x, y] = [start((x1 + x2) / 2, width, image.width), start((y1 + y2) / 2, height, image.height)];
    return { x1: x, y1: y, x2: x + width, y2: y + height };
  }

  /** Goes through `samples` in a random order until they have given `count`. */
  async #collect(
    samples: readonly StageSample[],
    count: number,
    activity: string,
    examplesOf: (sample: StageSample, index: number) => Promise<Example[]>,
  ): Promise<Example[]> {
    const order = new Random(this.context.seed, activity).shuffle([...samples.keys()]);
    let found: Example[] = [];
    for (let done = 0; done < order.length && found.length < count; done += imagesAtOnce) {
      this.context.report(activity, done, order.length);
      const some = order.slice(done, done + imagesAtOnce).map((index) => examplesOf(samples[index], index));
      found = found.concat(...(await Promise.all(some)));
    }
    return found.slice(0, count);
  }

  async #cutFrom(
    sample: StageSample,
    objects: StageSample['objects'],
    seed: number,
    quota?: number,
  ): Promise<Example[]> {
    const { detector, imageOf } = this.context;
    const { inputs, canvas, resized } = await prepareImage(
      this.network,
      detector.preprocessing,
      await imageOf(sample),
    );
    // Each number of rows is a program to compile.
    const rows = 2 ** Math.ceil(Math.log2(Math.max(objects.length, 32)));
    const labelled = objectArguments(objects, { rows, from: sample, to: resized });
    const { windows, deviations } = await this.#cut(
      { ...inputs, ...labelled, seed: { shape: [1], data: Int32Array.of(seed) } },
      { canvas, quota },
    );
    const length = windows.shape[1];
    // This also leaves out the padding, which is black.
    return [...deviations.data].flatMap((deviation, row) =>
      deviation > this.network.config.minDeviation
        ? [windows.data.slice(row * length, (row + 1) * length) as Example]
        : [],
    );
  }
}
