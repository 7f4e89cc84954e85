import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { BatchNorm } from '@det/core';
import { expect, onTestFinished, test, vi } from 'vitest';
import {
  createTiny,
  data,
  linesOf,
  recipe,
  stateOf,
  stopAt,
  stopWhen,
  storedIn,
  weightsOf,
} from './fixtures/small-runs.ts';
import { train } from './train.ts';

const disk = vi.hoisted(() => ({ writesLeft: Infinity }));

vi.mock('node:fs/promises', async (importOriginal) => {
  const real = await importOriginal();
  async function writeFile(path, ...rest) {
    if (disk.writesLeft-- > 0) return real.writeFile(path, ...rest);
    await real.writeFile(path, 'the first half');
    throw Object.assign(new Error('ENOSPC: no space left on device, write'), {
      code: 'ENOSPC',
      syscall: 'write',
    });
  }
  return { ...real, writeFile };
});

const everything = { epochs: 2, accumulate: 2, ema: 0.9, schedule: '1cycle', augmentation: { mosaic: 0.5 } };
const filesOf = async (run) =>
  Promise.all(['last', 'best'].map(async (name) => (await storedIn(run, name)).tensors));

test('a run with every option ends the same after a full disk at each write, or a stop in a step or a validation', async () => {
  // The report's timer would add writes.
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => vi.useRealTimers());
  const whole = recipe(everything);
  disk.writesLeft = 1000;
  await train(await createTiny(), data, whole);
  const [expected, writes] = [await filesOf(whole), 1000 - disk.writesLeft];
  expect(expected[1].get('last.bias')).not.toEqual(expected[0].get('last.bias'));

  // The last write only has the report say that the run has finished, and its failure is a warning.
  for (let write = 1; write < writes - 1; write++) {
    const broken = recipe(everything);
    disk.writesLeft = write;
    await expect(train(await createTiny(), data, broken)).rejects.toThrow(/Cannot write.*ENOSPC.*free space/);
    disk.writesLeft = Infinity;
    expect(readdirSync(broken.out).filter((name) => name.startsWith('.'))).toEqual([]);
    await train(await createTiny({ seed: 1 }), data, { out: broken.out, resume: true });
    expect(await filesOf(broken)).toEqual(expected);
  }

  const stopped = recipe(everything);
  const moments = [{ step: 1 }, { task: 'validating' }, { step: 3 }, { task: 'validating' }];
  for (const [index, moment] of moments.entries()) {
    const stop = stopWhen((event) => Object.entries(moment).every(([key, value]) => event[key] === value));
    await expect(train(await createTiny(), data, { ...stopped, ...stop, resume: index > 0 })).rejects.toThrow(
      'stopped',
    );
  }
  await train(await createTiny(), data, { ...stopped, resume: true });
  expect(await filesOf(stopped)).toEqual(expected);
});

test('a resume notices changed labels, and clears away what a kill left', async () => {
  const [model, options] = [await createTiny(), recipe({ epochs: 1 })];
  await expect(train(model, data, { ...options, ...stopAt(1) })).rejects.toThrow('stopped');
  const resumeWith = (splits) =>
    train(model, { ...data, splits: { ...data.splits, ...splits } }, { ...options, resume: true });
  const edited = (split, edit) => {
    const samples = structuredClone(data.splits[split]);
    edit(samples[1].objects[0]);
    return { [split]: samples };
  };
  await expect(resumeWith(edited('train', ({ box }) => box.x1++))).rejects.toThrow(
    /train labels.*changed.*loadDetector/,
  );
  await expect(resumeWith(edited('val', (object) => object.classId++))).rejects.toThrow(
    /val labels.*changed/,
  );
  await expect(resumeWith({ train: data.splits.train.slice(1) })).rejects.toThrow(
    /has 7 train images.*with 6/,
  );
  for (const name of ['.0123.partial', 'notes.partial']) writeFileSync(join(options.out, name), '');
  await resumeWith({});
  expect(readdirSync(options.out).filter((name) => name.endsWith('partial'))).toEqual(['notes.partial']);
});

test('a run that has taken a step keeps its folder, and one that has not gives it up', async () => {
  const [model, options] = [await createTiny(), recipe()];
  const signal = AbortSignal.abort(new Error('stopped early'));
  await expect(train(model, data, { ...options, signal })).rejects.toThrow('stopped early');
  expect((await stateOf(options)).step).toBe(0);
  await expect(train(model, data, { ...options, ...stopAt(1) })).rejects.toThrow('stopped');
  await expect(train(model, data, options)).rejects.toThrow(/already holds a run.*`resume`/);
});

test('patience ends a run whose AP has stopped rising, for good, and its threshold is kept', async () => {
  // The untrained box lies on every object, and this rate leaves it there.
  const object = { ...data.splits.val[0].objects[0], classId: 0, box: { x1: 12, y1: 12, x2: 52, y2: 52 } };
  const val = Array.from({ length: 10 }, () => ({ ...data.splits.val[0], objects: [object] }));
  const centred = { ...data, splits: { ...data.splits, val } };
  const model = await createTiny();
  await model.network.last.weight.set(new Float32Array(32));
  const options = recipe({ epochs: 20, validateEvery: 2, patience: 2, learningRate: 1e-9 });
  for (const resume of [false, true]) {
    expect(await train(model, centred, { ...options, resume })).toMatchObject({
      steps: 24,
      stoppedEarly: true,
    });
  }
  expect((await linesOf(options)).map(({ epoch }) => epoch)).toEqual([2, 4, 6]);
  // Every threshold under the one score of 0.9 is as good, and the middle one is taken.
  expect([model.threshold, (await storedIn(options, 'best')).description.threshold]).toEqual([0.47, 0.47]);
});

test.each([1, 2])('three images in batches of %i train batch norm on a 1×1 map', async (batch) => {
  const model = await createTiny({}, { pooledNorm: new BatchNorm(3) });
  const loss = model.network.loss.bind(model.network);
  model.network.loss = (images, targets) => {
    const pooled = model.network.pooledNorm.forward(images.pixels.mean([1, 2], { keep: true }));
    return { ...loss(images, targets), pooled: pooled.sub(1).square().mean() };
  };
  const events = [];
  const options = recipe({ epochs: 1, batch, onProgress: (event) => events.push(event) });
  await train(model, { ...data, splits: { ...data.splits, train: data.splits.train.slice(0, 3) } }, options);
  expect(events.filter(({ type }) => type === 'step')).toHaveLength(Math.ceil(3 / batch));
  expect((await weightsOf(model)).every((values) => values.every(Number.isFinite))).toBe(true);
  expect(Math.min(...(await model.network.pooledNorm.bias.data()))).toBeGreaterThan(0);
});

test("a batch that fits the container's memory only at the smaller scales is refused before the first step", async () => {
  const spy = vi.spyOn(process, 'constrainedMemory').mockReturnValue(2 ** 30);
  onTestFinished(() => spy.mockRestore());
  const model = await createTiny({ size: 1024, device: 'cpu' });
  const options = recipe({ batch: 7, augmentation: { scale: [0.1, 4] } });
  await expect(train(model, data, options)).rejects.toThrow(
    /batches of 7 at up to 4096×4096 pixels needs \d\.\d GiB of memory, but there are 1\.0 GiB.*batch: [1-4], accumulate/,
  );
  expect(readdirSync(options.out)).toEqual([]);
});

test('with accumulation, a warning names only the images of the batch at fault', async () => {
  const model = await createTiny();
  const loss = model.network.loss.bind(model.network);
  model.network.loss = (images, targets) => ({ ...loss(images, targets), odd: targets.seen.log() });
  const warnings = [];
  const options = recipe({
    epochs: 1,
    batch: 1,
    accumulate: 3,
    onProgress: ({ message }) => message && warnings.push(message),
  });
  await train(model, data, options);
  expect(warnings).toEqual([
    expect.stringMatching(/^Step 1 was not applied: the odd loss is not finite on [^,]*png\.$/),
  ]);
  expect((await stateOf(options)).step).toBe(3);
});
