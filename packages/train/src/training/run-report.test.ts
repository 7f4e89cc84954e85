import { existsSync, readFileSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createTiny, data, recipe, stopAt, stopWhen } from './fixtures/small-runs.ts';
import { train } from './train.ts';

const pageOf = ({ out }) => readFileSync(join(out, 'report.html'), 'utf8');

test('the report follows a run through a stop to its end, and a resumed run keeps the photos out', async () => {
  const options = recipe({ epochs: 2 });
  await expect(
    train(await createTiny(), data, { ...options, ...stopAt(5), reportPhotos: false }),
  ).rejects.toThrow('stopped');
  expect(pageOf(options)).toMatch(/Stopped<\/b> at step \d of 8.*Worst images/s);
  const live = [];
  const onProgress = ({ type }) => type === 'validation' && live.push(pageOf(options));
  await train(await createTiny(), data, { ...options, resume: true, onProgress });
  expect(live).toEqual([expect.stringContaining('Training</b> at step 8 of 8')]);
  expect(pageOf(options)).toMatch(/Photos are left out.*Finished<\/b> after 2 epochs.*Worst images/s);
  expect(pageOf(options)).not.toMatch(/<script|base64/);
});

test('a timer writes the report before the first validation', async () => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => vi.useRealTimers());
  const options = recipe({ epochs: 5000, validateEvery: 5000 });
  let live = '';
  const watch = stopWhen(({ step }) => {
    if (step === 2) vi.advanceTimersByTime(10_000);
    if (existsSync(join(options.out, 'report.html'))) live ||= pageOf(options);
    return live !== '';
  });
  await expect(train(await createTiny(), data, { ...options, ...watch })).rejects.toThrow('stopped');
  expect(live).toMatch(
    /Training<\/b> at step 2 of 20,000.*No photos have been scored so far.*Learning rate/s,
  );
  expect(vi.getTimerCount()).toBe(0);
});

test('a run that is killed with a page but no saved step can start again', async () => {
  const options = recipe({ epochs: 1 });
  let untrained: Buffer;
  const watch = stopWhen(({ type }) => {
    if (type === 'step') untrained ??= readFileSync(join(options.out, 'last.safetensors'));
    return type === 'step';
  });
  await expect(train(await createTiny(), data, { ...options, ...watch })).rejects.toThrow('stopped');
  await writeFile(join(options.out, 'last.safetensors'), untrained);
  expect((await train(await createTiny(), data, options)).steps).toBe(4);
  for (const name of ['best.safetensors', 'last.safetensors', 'metrics.jsonl'])
    await rm(join(options.out, name));
  await expect(train(await createTiny(), data, options)).rejects.toThrow(/already holds a run/);
});

test('the report names a failure', async () => {
  const options = recipe({
    onProgress({ step }) {
      if (step === 2) throw new Error('The disk is on fire.');
    },
  });
  await expect(train(await createTiny(), data, options)).rejects.toThrow('on fire');
  expect(pageOf(options)).toMatch(/Failed<\/b>.*The disk is on fire/);
});

test('a run on all its images, and one that starts trained, have reports', async () => {
  const model = await createTiny();
  const [onAll, continued] = [recipe({ epochs: 1, trainOnAll: true }), recipe({ epochs: 1 })];
  await train(model, data, onAll);
  await train(model, data, continued);
  expect(pageOf(onAll)).toMatch(/Finished.*no AP to go by.*No photos were scored.*Learning rate/s);
  expect(pageOf(continued)).toMatch(/Finished.*began with an AP of.*Worst images/s);
  for (const run of [onAll, continued])
    expect(pageOf(run).replace(/base64,[^"]+/g, '')).not.toMatch(/NaN|undefined|null|Infinity/);
});
