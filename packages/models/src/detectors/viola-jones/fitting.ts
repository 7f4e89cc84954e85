import {
  DetError,
  type EngineOptions,
  evaluateTensors,
  type ImageSize,
  matmul,
  Random,
  tensor,
} from '@det/core';
import type { Stage, StageContext, StageSample } from '../../network/stage.ts';
import { binCount, boost } from './boosting.ts';
import { type CascadeStage, countNodes, type Split } from './cascade.ts';
import { type Example, Examples } from './examples.ts';
import { drawFeature, type HaarFeature, toFilters } from './haar.ts';
import type { ViolaJones } from './viola-jones.ts';

/** Beyond this ratio of its sides, a window would have too few pixels across. */
const maxAspect = 4;
/** The scan starts at this share of the width that all but a hundredth of the training objects exceed. */
const sizeMargin = 0.8;
/** With fewer false alarms than this in all the images, a stage would only learn them by heart. */
const fewestNegatives = 20;
const maxStumps = 100;
/** A feature's bins cover this many standard deviations. */
const binnedDeviations = 6;
/** Features are binned in blocks of this many, whose values take four times the memory. */
const featuresAtOnce = 500;

/** The window with the objects' median shape and the area of a square of `side`, and the least that is worth scanning. */
function chooseWindow(
  samples: readonly StageSample[],
  side: number,
): { window: ImageSize; narrowest: number } {
  const shapes = samples.flatMap(({ objects, ...image }) =>
    objects
      .filter(({ crowd }) => !crowd)
      .map(({ box: { x1, y1, x2, y2 } }) => ({
        aspect: (x2 - x1) / (y2 - y1),
        share: Math.sqrt((x2 - x1) * (y2 - y1)) / Math.max(image.width, image.height),
      })),
  );
  if (shapes.length === 0)
    throw new DetError(
      'bad-dataset',
      'No training image has an object for the cascade to learn. Label some.',
    );
  const quantile = (key: 'aspect' | 'share', at: number): number =>
    Float64Array.from(shapes, (shape) => shape[key]).sort()[Math.floor(at * shapes.length)];
  const stretch = Math.sqrt(Math.max(1 / maxAspect, Math.min(quantile('aspect', 0.5), maxAspect)));
  return {
    window: { width: Math.round(side * stretch), height: Math.round(side / stretch) },
    narrowest: sizeMargin * quantile('share', 0.01) * stretch,
  };
}

/** Each feature's bin of each example, and the value at which one of its bins starts. */
async function binFeatures(
  features: readonly HaarFeature[],
  examples: readonly Example[],
  window: ImageSize,
  engine: EngineOptions,
) {
  const pixels = window.width * window.height;
  const joined = new Float32Array(examples.length * pixels);
  for (const [index, example] of examples.entries()) joined.set(example, index * pixels);
  const columns = tensor(joined, [examples.length, pixels]).transpose([1, 0]);
  const bins: Uint8Array[] = [];
  const [starts, widths]: number[][] = [[], []];
  for (let first = 0; first < features.length; first += featuresAtOnce) {
    const block = features.slice(first, first + featuresAtOnce);
    const values = matmul(tensor(toFilters(block, window), [block.length, pixels]), columns);
    const mean = values.mean(1, { keep: true });
    const width = values
      .sub(mean)
      .square()
      .mean(1, { keep: true })
      .sqrt()
      .mul(binnedDeviations / binCount)
      .maximum(1e-9);
    const start = mean.sub(width.mul(binCount / 2));
    const binned = values
      .sub(start)
      .div(width)
      .clamp(0, binCount - 1)
      .cast('i32');
    const found = await evaluateTensors([binned, start, width], { ...engine, precision: 'f32' });
    const bytes = new Uint8Array(found[0]);
    bins.push(...block.map((_, row) => bytes.subarray(row * examples.length, (row + 1) * examples.length)));
    starts.push(...found[1]);
    widths.push(...found[2]);
  }
  return { bins, startOf: (feature: number, bin: number): number => starts[feature] + bin * widths[feature] };
}

/** Each stage learns to tell the objects' windows that are left from the false alarms of those before it. */
async function fitCascade(network: ViolaJones, context: StageContext): Promise<void> {
  const { config, cascade } = network;
  const { window, narrowest } = chooseWindow(context.samples, config.window);
  const examples = new Examples(network, context, window);
  const stages: CascadeStage[] = [];
  await cascade.set({ window, narrowest, stages });
  let positives = await examples.positives();
  if (positives.length === 0)
    throw new DetError(
      'bad-dataset',
      `The objects are too plain for a cascade: in none do the grey levels deviate by more than ${config.minDeviation}. Train a network.`,
    );
  while (stages.length < config.stages && countNodes(stages) < config.nodes) {
    const number = stages.length + 1;
    const negatives = await examples.negatives(number);
    if (negatives.length < Math.min(fewestNegatives, config.negatives)) break;
    const random = new Random(context.seed, 'features', number);
    const features = Array.from({ length: config.features }, (_, at) =>
      drawFeature(random, window, config.tilted && at % 4 === 0),
    );
    const { bins, startOf } = await binFeatures(
      features,
      positives.concat(negatives),
      window,
      context.detector.engine,
    );
    const { stumps, threshold, passes, falseAlarmRate } = await boost(
      {
        bins,
        positives: positives.length,
        hitRate: config.hitRate,
        falseAlarmRate: config.falseAlarmRate,
        maxStumps: Math.min(maxStumps, config.nodes - countNodes(stages)),
      },
      () => context.report('boosting', stages.length, config.stages),
    );
    if (falseAlarmRate === 1) break;
    const trees = stumps.map(({ feature, split, values: [under, over] }): Split[] => [
      {
        feature: features[feature],
        threshold: startOf(feature, split),
        branches: [{ value: under }, { value: over }],
      },
    ]);
    stages.push({ trees, threshold });
    await cascade.set({ window, narrowest, stages });
    positives = positives.filter((_, at) => passes[at]);
  }
  if (stages.length === 0)
    throw new DetError(
      'bad-dataset',
      'The cascade found no background to tell the objects from. Add images that show more than the object.',
    );
}

export const boostingStage = (network: ViolaJones): Stage => ({
  name: 'adaboost',
  cost: 20,
  fit: (context) => fitCascade(network, context),
});
