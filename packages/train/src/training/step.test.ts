import { BatchNorm } from '@det/core';
import { expect, test } from 'vitest';
import { noAugmentation } from '../batches/augmentation.ts';
import { Batches } from '../batches/batches.ts';
import { createTiny, data, weightsOf } from './fixtures/small-runs.ts';
import { findLearningRate } from './lr-find.ts';
import { Optimiser } from './optimisers.ts';
import { readCurve } from './rate-curve.ts';
import { createTrainingStep } from './step.ts';
import { createValidationLoss } from './validation-loss.ts';
import { WeightAverage } from './weight-average.ts';

const images = data.splits.train.slice(0, 4);
/** Without batch statistics, an image's loss does not depend on its batch. */
const createFrozen = () => createTiny({}, { norm: new BatchNorm(8, { frozen: true }) });
const batchOf = (model, samples) =>
  new Batches(model, samples, { batch: samples.length, seed: 0, augmentation: noAugmentation }).at(0);
const stepOf = (model, options) =>
  createTrainingStep(model, new Optimiser('sgd', model.network.variables(), 0), options);
const flat = async (model) => (await weightsOf(model)).flatMap((values) => [...values]);
const near = (values) => values.map((value) => expect.closeTo(value, 5));

test('two half batches, accumulated, make the step of the whole batch', async () => {
  const [whole, halved] = [await createFrozen(), await createFrozen()];
  const [takeWhole, inPhases] = [stepOf(whole), stepOf(halved)];
  const start = await flat(whole);
  for (const step of [0, 1]) {
    await takeWhole(await batchOf(whole, images), 0.1, step);
    for (const half of [images.slice(0, 2), images.slice(2)])
      inPhases.accumulate(await batchOf(halved, half), 0.5);
    expect(await inPhases.update(0.1, step)).toBe(true);
  }
  expect(await flat(halved)).toEqual(near(await flat(whole)));
  expect(await flat(halved)).not.toEqual(near(start));
});

test('gradients that are replaced between the phases are clipped to a norm and applied', async () => {
  const model = await createTiny();
  for (const [clip, expected] of [
    [1, [-0.6, -0.8, 0, 0]],
    [0, [-30, -40, 0, 0]],
  ]) {
    const takeStep = stepOf(model, { clip });
    await model.network.last.bias.set(new Float32Array(4));
    await takeStep.gradients.get('last.bias').set(Float32Array.of(30, 40, 0, 0));
    await takeStep.update(1, 0);
    expect([...(await model.network.last.bias.data())]).toEqual(near(expected));
  }
});

test('a loss that is not finite drops its whole step even with finite gradients, and not the next', async () => {
  const model = await createFrozen();
  const loss = model.network.loss.bind(model.network);
  model.network.loss = (pictures, targets) => ({ ...loss(pictures, targets), odd: targets.seen.log() });
  const [takeStep, bad, start] = [stepOf(model), await batchOf(model, images), await flat(model)];
  const good = { ...bad, inputs: { ...bad.inputs, seen: { shape: [], data: Float32Array.of(1) } } };
  expect((await takeStep(bad, 0.1, 0)).applied).toBe(false);
  const parts = await Promise.all([takeStep.accumulate(bad), takeStep.accumulate(good)]);
  expect([...parts.map(({ applied }) => applied), await takeStep.update(0.1, 1)]).toEqual([
    false,
    true,
    false,
  ]);
  expect(await flat(model)).toEqual(start);
  await takeStep.accumulate(good);
  expect(await takeStep.update(0.1, 2)).toBe(true);
});

test('the moving average follows its definition, and lending it leaves the weights as they were', async () => {
  const model = await createFrozen();
  const average = new WeightAverage(model, 0.4);
  const [takeStep, batch] = [stepOf(model, { average }), await batchOf(model, images)];
  let expected = await flat(model);
  for (let step = 1; step <= 8; step++) {
    await takeStep(batch, 0.1, step - 1);
    const [weights, decay] = [await flat(model), Math.min(0.4, (1 + step) / (10 + step))];
    expected = expected.map((old, at) => decay * old + (1 - decay) * weights[at]);
  }
  const own = await flat(model);
  expect(await average.lend(() => flat(model))).toEqual(near(expected));
  expect(own).not.toEqual(near(expected));
  await expect(average.lend(() => Promise.reject(new Error('stopped')))).rejects.toThrow('stopped');
  expect(await flat(model)).toEqual(own);
});

test('the validation loss is the training loss, and changes no weight or statistic', async () => {
  const frozen = await createFrozen();
  const { losses } = await stepOf(frozen)(await batchOf(frozen, images), 0, 0);
  // A batch norm's first running statistics are those of the frozen one.
  const model = await createTiny();
  const start = await flat(model);
  expect(await createValidationLoss(model, images, { batch: 2 }).measure()).toEqual({
    box: expect.closeTo(losses.box, 5),
  });
  expect(await flat(model)).toEqual(start);
});

test('the range test sweeps until the loss diverges, and gives the weights back', async () => {
  const model = await createTiny();
  const start = await flat(model);
  const options = {
    optimiser: 'sgd',
    batch: 7,
    clip: 0,
    from: 1e-4,
    to: 1e4,
    steps: 81,
    augmentation: noAugmentation,
  };
  const { points, lowest, suggestion } = await findLearningRate(model, data, options);
  expect([points[0].rate, points[10].rate]).toEqual(near([1e-4, 1e-3]));
  expect(points.length).toBeLessThan(70);
  expect(suggestion / lowest).toBeCloseTo(0.1, 2);
  expect(await flat(model)).toEqual(start);

  const [takeStep, batch] = [stepOf(model), await batchOf(model, data.splits.train)];
  for (let step = 0; step < 200; step++) await takeStep(batch, suggestion, step);
  expect((await takeStep(batch, 0, 200)).losses.box).toBeLessThan(points[0].loss / 2);
  await expect(findLearningRate(model, data, { from: 1, to: 0.1 })).rejects.toThrow(/must grow/);
});

test('no rate is suggested from a loss that only falls, or only rises', () => {
  const rates = Array.from({ length: 20 }, (_, at) => 2 ** at);
  const suggest = (lossAt) =>
    readCurve(
      rates,
      rates.map((_, at) => lossAt(at)),
      20,
    ).suggestion;
  expect([(at) => 20 - at, (at) => 1 + at, (at) => 1 + Math.abs(at - 10)].map(suggest)).toEqual([
    undefined,
    undefined,
    100,
  ]);
});
