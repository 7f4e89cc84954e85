import { cpSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { photo, vocObject, vocXml, writeFolder } from '../data/fixtures/scratch-dataset.ts';
import { holdOutByName } from '../data/hold-out.ts';
import { loadDataset } from '../data/load.ts';
import { selectClasses } from '../data/select-classes.ts';
import {
  createTiny,
  data,
  folder,
  linesOf,
  recipe,
  stateOf,
  stopAt,
  storedIn,
} from './fixtures/small-runs.ts';
import { findLearningRate } from './lr-find.ts';
import { train } from './train.ts';

const tensorsOf = async (run) => (await storedIn(run)).tensors;
const listen = (warnings) => ({ onProgress: ({ message }) => message && warnings.push(message) });

/** Each image has one box, of the first class and, for every third, of the second. */
async function loadImages(names) {
  const files = names.flatMap((name, at) => [
    [`${name}.jpg`, photo],
    [`${name}.xml`, vocXml(vocObject(data.classes[at % 3 ? 0 : 1], `${at} 20 90 80`))],
  ]);
  return loadDataset(await writeFolder(Object.fromEntries(files)));
}

/** A run that began on `began` and resumes on `now` ends as one that had `began` throughout. */
async function expectToResume(began, now) {
  expect(now.splits.val).not.toEqual(began.splits.val);
  const [whole, broken, warnings] = [recipe({ epochs: 1 }), recipe({ epochs: 1 }), []];
  await train(await createTiny(), began, { ...whole, ...listen([]) });
  await expect(train(await createTiny(), began, { ...broken, ...stopAt(1) })).rejects.toThrow('stopped');
  await train(await createTiny(), now, { ...broken, resume: true, ...listen(warnings) });
  expect(warnings[0]).toMatch(/keeps the split that it began with/);
  expect(await tensorsOf(broken)).toEqual(await tensorsOf(whole));
}

const frames = Array.from({ length: 15 }, (_, at) => `frame_${at}`);
const divided = (dataset, isVal) => {
  const { samples } = dataset.loaded;
  return { ...dataset, splits: { train: samples.filter((one) => !isVal(one)), val: samples.filter(isVal) } };
};

test('a run resumes with the split that it stored', async () => {
  const now = await loadImages(frames);
  await expectToResume(
    divided(now, ({ id }) => id.endsWith('1')),
    now,
  );
});

test('a run that stored no split resumes with the one that file names gave, also among chosen classes', async () => {
  const now = await loadImages(frames);
  const heldOut = holdOutByName(now.loaded.samples);
  const began = { ...divided(now, (sample) => heldOut.has(sample)), loaded: undefined };
  await expectToResume(...[began, now].map((dataset) => selectClasses(dataset, [data.classes[0]])));
});

test('a run that took a class called train for a split resumes with that split', async () => {
  const names = ['train/Bus', 'train/Train', 'val/Bus', 'val/Train'].flatMap((path) => [
    `${path}/a`,
    `${path}/b`,
  ]);
  const now = await loadImages(names);
  await expectToResume(
    divided(now, ({ file }) => file.includes(join('val', 'Bus'))),
    now,
  );
});

async function copyOfScenes(name) {
  cpSync(join(folder, 'scenes'), join(folder, name), { recursive: true });
  return loadDataset(join(folder, name));
}

test('a run that a lost image or a failing listener ends is saved, and ends as an unbroken one does', async () => {
  const copy = await copyOfScenes('vanishing');
  const [whole, broken] = [recipe({ epochs: 1, ema: 0.9 }), recipe({ epochs: 1, ema: 0.9 })];
  await train(await createTiny(), copy, whole);

  const fail = ({ type }) => type === 'step' && expect.unreachable('no display');
  await expect(train(await createTiny(), copy, { ...broken, onProgress: fail })).rejects.toThrow(
    'no display',
  );
  expect((await stateOf(broken)).step).toBe(2);

  const [{ file }] = copy.splits.val;
  const [bytes, warnings] = [readFileSync(file), []];
  const onProgress = ({ message }) => (message ? warnings.push(message) : rmSync(file, { force: true }));
  await expect(train(await createTiny(), copy, { ...broken, resume: true, onProgress })).rejects.toThrow(
    file,
  );
  expect([(await stateOf(broken)).step, warnings]).toEqual([
    4,
    [expect.stringMatching(/saved at step 4.*`resume`/)],
  ]);

  writeFileSync(file, bytes);
  await train(await createTiny(), copy, { ...broken, resume: true });
  expect(await tensorsOf(broken)).toEqual(await tensorsOf(whole));
});

test('unreadable images are left out on request, for the whole run, also those that break during it', async () => {
  const copy = await copyOfScenes('truncated');
  const [cut, later] = [copy.splits.train[2].file, copy.splits.val[0].file];
  const [options, bytes, warnings] = [recipe({ epochs: 1 }), readFileSync(cut), []];
  truncateSync(cut, 200);
  await expect(train(await createTiny(), copy, options)).rejects.toThrow(/`skipUnreadable`.*\n.*truncated/);
  await findLearningRate(await createTiny(), copy, { steps: 20, skipUnreadable: true, ...listen(warnings) });
  expect(warnings).toEqual([expect.stringContaining(`${basename(cut)} is left out`)]);
  await expect(
    train(await createTiny(), copy, { ...options, skipUnreadable: true, ...stopAt(1) }),
  ).rejects.toThrow('stopped');

  writeFileSync(cut, bytes);
  truncateSync(later, 200);
  const { steps } = await train(await createTiny(), copy, {
    ...options,
    resume: true,
    skipUnreadable: true,
    ...listen([]),
  });
  expect([steps, (await linesOf(options))[0].images]).toEqual([3, 2]);
  expect((await stateOf(options)).skipped).toEqual({ train: [2], val: [0] });
});
