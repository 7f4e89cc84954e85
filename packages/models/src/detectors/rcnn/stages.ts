// R-CNN's second and third stages of training. The constants are those of its published code.
import { Random } from '@det/core';
import type { Stage, StageContext } from '../../network/stage.ts';
import { FeatureCache } from './feature-cache.ts';
import { mineSvms } from './mining.ts';
import { fitRidge, type RidgeProblem } from './ridge.ts';
import type { StagedNetwork } from './staged-network.ts';

/** The costs are meant for features of this mean norm. Scaling the costs has the effect of scaling the features. */
const standardNorm = 20;
const biasFeature = 10;
const positiveWeight = 2;
/** A tenth of LIBLINEAR's default. */
const tolerance = 0.01;

/** Fits one linear SVM a class to fc7: true boxes against the regions that overlap none of the class by IoU 0.3. */
export const svmStage = (network: StagedNetwork, cost: number): Stage => ({
  name: 'svm',
  cost,
  async fit(context) {
    const { config, head } = network;
    const { detector, samples, seed, report } = context;
    const cache = await FeatureCache.fill(network, context);
    const scale = standardNorm / cache.meanNorms.hidden;
    const [classCount, width] = head.svms.weight.shape;
    const source = {
      width,
      classCount,
      blockCount: samples.length,
      read: (block: number) => cache.examples(block),
    };
    const fit = await mineSvms(source, {
      cost: config.svmCost * scale ** 2,
      biasFeature: biasFeature / scale,
      positiveWeight,
      tolerance,
      passes: config.miningPasses,
      seed,
      engine: detector.engine,
      report: (pass, done) => report(`mining hard negatives, pass ${pass + 1}`, done, samples.length),
    });
    await head.svms.set(fit);
  },
});

/** A class's features take at most 512 MiB. Beyond that, its regressor learns from a random part of the images. */
const mostValues = 2 ** 27;

async function collectRegressions(
  cache: FeatureCache,
  { samples, seed }: StageContext,
  classId: number,
  width: number,
): Promise<Omit<RidgeProblem, 'penalty'>> {
  const capacity = Math.ceil(mostValues / width);
  // The system commits these pages only as they are filled.
  const [features, targets] = [new Float32Array(capacity * width), new Float32Array(capacity * 4)];
  let rows = 0;
  for (const index of new Random(seed, 'regressions').shuffle([...samples.keys()])) {
    if (rows === capacity || !samples[index].objects.some((object) => object.classId === classId)) continue;
    const own = await cache.regressions(index);
    for (let row = 0; row < own.classes.length && rows < capacity; row++) {
      if (own.classes[row] !== classId) continue;
      features.set(own.features.subarray(row * width, (row + 1) * width), rows * width);
      targets.set(own.deltas.subarray(4 * row, 4 * (row + 1)), 4 * rows++);
    }
  }
  return { rows, features: features.subarray(0, rows * width), targets: targets.subarray(0, 4 * rows) };
}

/** Fits each class's ridge regression from the last convolutional features of a region to its object's box. */
export const regressionStage = (network: StagedNetwork, cost: number): Stage => ({
  name: 'regression',
  cost,
  async fit(context) {
    const { regressor } = network.head;
    const cache = await FeatureCache.fill(network, context);
    const penalty = network.config.ridgePenalty * (cache.meanNorms.pooled / standardNorm) ** 2;
    const [weight, bias] = [new Float32Array(regressor.weight.size), new Float32Array(regressor.bias.size)];
    const [classCount, width] = [bias.length / 4, weight.length / bias.length];
    for (let classId = 0; classId < classCount; classId++) {
      const report = (): void => context.report('fitting box regressors', classId, classCount);
      const examples = await collectRegressions(cache, context, classId, width);
      if (examples.rows === 0) continue;
      const fit = await fitRidge({ ...examples, penalty }, context.detector.engine, report);
      weight.set(fit.weight, 4 * classId * width);
      bias.set(fit.bias, 4 * classId);
    }
    await regressor.set({ weight, bias });
  },
});
