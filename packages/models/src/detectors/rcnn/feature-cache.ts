import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import {
  compile,
  DetError,
  type HostTensor,
  type ImageSize,
  Random,
  type Results,
  readSafetensors,
  readSafetensorsMetadata,
  roundUp,
  type StoredTensor,
  seedOf,
  writeSafetensors,
} from '@det/core';
import { type ImageInputs, prepareImage, toImageBatch } from '../../network/preprocessing.ts';
import type { StageContext } from '../../network/stage.ts';
import { objectArguments } from '../../parts/object-arguments.ts';
import { watchDiskSpace } from './disk-space.ts';
import { describeExamples, type Objects } from './examples.ts';
import type { ExampleBlock } from './mining.ts';
import type { StagedNetwork } from './staged-network.ts';

/** One image's examples for the box regressor. */
export interface Regressions {
  /** [rows, width] */
  features: Float32Array;
  /** [rows, 4] */
  deltas: Float32Array;
  classes: Int32Array;
}

/** For the SVMs' examples and then the regressor's: how many there are, and the sum of their features' norms. */
interface Totals {
  counts: number[];
  norms: number[];
}

/** One image is decoded and one is written while a third is in the network. */
const imagesAtOnce = 3;
/** Each number of objects, and of an image's examples, is a program to compile. So both are rounded up. */
const objectStep = 32;
const exampleStep = 128;

/** The first `rows` of each of `tensors`, which have `total` rows, or all of them. */
function firstRows(
  tensors: Record<string, HostTensor>,
  total: number,
  rows: number,
): Map<string, StoredTensor> {
  const entries = Object.entries(tensors).map(([name, { data }]): [string, StoredTensor] => {
    const shape = [Math.min(rows, total), data.length / total];
    const dtype = data instanceof Float32Array ? 'f32' : 'i32';
    return [name, { dtype, shape, data: data.subarray(0, shape[0] * shape[1]) } as StoredTensor];
  });
  return new Map(entries);
}

/** The features of the training images' regions, in two files an image. Only a few images' are ever in memory. */
export class FeatureCache {
  /** Of the features that the SVMs read, and of those that the regressor reads. */
  readonly meanNorms: { hidden: number; pooled: number };
  readonly #stems: readonly string[];

  /** Computes the features that the folder lacks, so an interrupted run loses only a few images' work. */
  static async fill(network: StagedNetwork, context: StageContext): Promise<FeatureCache> {
    const { detector, samples, cache, seed, report } = context;
    const describe = compile(
      ({ boxes, labels, seeds, ...inputs }: ImageInputs & Objects, canvas: ImageSize) =>
        describeExamples(network, toImageBatch(inputs, canvas, detector.preprocessing), {
          boxes,
          labels,
          seeds,
        }),
      detector.engine,
    );
    // Every step changes the softmax, so it tells these weights' features from those of others.
    const weights = createHash('sha256').update(await network.head.classifier.weight.data());
    const stems = samples.map(({ file, objects, proposals = '' }, index) =>
      join(
        cache,
        weights
          .copy()
          .update(JSON.stringify([index, file, objects]))
          .update(proposals)
          .digest('hex'),
      ),
    );

    const isCached = (stem: string): boolean => existsSync(`${stem}.svm`);
    const checkSpace = watchDiskSpace(cache, stems.filter((stem) => !isCached(stem)).length);

    async function compute(index: number): Promise<void> {
      const sample = samples[index];
      const input = await context.imageOf(sample);
      const proposals = sample.proposals ?? (await detector.propose(input));
      const image = await prepareImage(network, detector.preprocessing, input, proposals);
      const rows = roundUp(Math.max(sample.objects.length, 1), objectStep);
      const inputs = {
        ...image.inputs,
        ...objectArguments(sample.objects, { rows, from: image.original, to: image.resized }),
        seeds: { shape: [1], data: Int32Array.of(seedOf(seed, index)) },
      };
      await store(stems[index], await describe(inputs, image.canvas), sample.file);
      await checkSpace([`${stems[index]}.svm`, `${stems[index]}.ridge`]);
    }

    const totals: Totals[] = [];
    let done = 0;
    // A loop that throws closes the generator that the loops share, which ends the others.
    const queue = (function* () {
      // In a random order, the first images show how much room all of them need.
      yield* new Random(seed, 'features').shuffle([...stems.entries()]);
    })();
    const loops = Array.from({ length: imagesAtOnce }, async () => {
      for (const [index, stem] of queue) {
        if (!isCached(stem)) await compute(index);
        totals[index] = JSON.parse((await readSafetensorsMetadata(`${stem}.svm`)).totals);
        report('caching features', ++done, samples.length);
      }
    });
    await Promise.allSettled(loops);
    await Promise.all(loops);
    return new FeatureCache(stems, totals);
  }

  private constructor(stems: readonly string[], totals: readonly Totals[]) {
    this.#stems = stems;
    const [hidden, pooled] = [0, 1].map((kind) => {
      const sumOf = (name: keyof Totals): number => totals.reduce((sum, own) => sum + own[name][kind], 0);
      // Features that are all 0 are the same at any scale.
      return sumOf('norms') / sumOf('counts') || 1;
    });
    this.meanNorms = { hidden, pooled };
  }

  /** The SVMs' examples from the sample at `index`. */
  examples(index: number): Promise<ExampleBlock> {
    return read(`${this.#stems[index]}.svm`);
  }

  regressions(index: number): Promise<Regressions> {
    return read(`${this.#stems[index]}.ridge`);
  }
}

async function read<Arrays>(path: string): Promise<Arrays> {
  const { tensors } = await readSafetensors(path);
  return Object.fromEntries([...tensors].map(([name, { data }]) => [name, data])) as Arrays;
}

/** The SVMs' file goes last, so that it marks an image as done. */
async function store(
  stem: string,
  examples: Results<ReturnType<typeof describeExamples>>,
  image: string,
): Promise<void> {
  const { hidden, signs, pooled, deltas, classes } = examples;
  const totals: Totals = { counts: [...examples.counts.data], norms: [...examples.norms.data] };
  if (!totals.norms.every(Number.isFinite)) {
    throw new DetError(
      'diverged',
      `The features of ${image} are not finite. Train again with a lower learning rate.`,
      { option: 'learningRate' },
    );
  }
  const [regions, regressions] = totals.counts;
  await writeSafetensors(
    `${stem}.ridge`,
    firstRows({ features: pooled, deltas, classes }, classes.shape[1], regressions),
  );
  const block = firstRows(
    { features: hidden, signs },
    signs.shape[0],
    roundUp(Math.max(regions, 1), exampleStep),
  );
  await writeSafetensors(`${stem}.svm`, block, { totals: JSON.stringify(totals) });
}
