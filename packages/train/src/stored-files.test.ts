// What users stored with a release must open in every later one. tools/fixtures/stored-files.mjs had each release write a folder
// of fixtures/stored. Never write one again: when a test here fails, the product needs a migration.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { brotliDecompressSync } from 'node:zlib';
import { loadDetector } from '@det/models';
import { describe, expect, test } from 'vitest';
import { writeFolder } from './data/fixtures/scratch-dataset.ts';
import { loadDataset } from './data/load.ts';
import { train } from './training/train.ts';

const root = fileURLToPath(new URL('fixtures/stored', import.meta.url));
const engine = { device: 'cpu', precision: 'f32', threads: 1 } as const;

describe.each(readdirSync(root))('the files of %s', (version) => {
  const path = (...names) => join(root, version, ...names);
  const { options, checkpoints, steps } = JSON.parse(readFileSync(path('expected.json'), 'utf8'));
  const unpack = (folder, names) =>
    writeFolder(
      Object.fromEntries(
        names.map((name) => [name, brotliDecompressSync(readFileSync(path(folder, `${name}.br`)))]),
      ),
    );

  test.each(Object.keys(checkpoints))('%s gives the same detections', async (name) => {
    const file = `${name}.safetensors`;
    const detector = await loadDetector(join(await unpack('checkpoints', [file]), file), engine);
    // The stored ones are sought among more, since rounding may move the cut between two near ties.
    const { detections } = await detector.detect(path('data/frame_0000.png'), options);
    const isMissing = (row) => {
      const [label, score, ...corners] = row.split(' ');
      return !detections.some(
        (found) =>
          found.label === label &&
          Math.abs(found.score - score) <= 1e-4 * score &&
          ['x1', 'y1', 'x2', 'y2'].every((edge, at) => Math.abs(found.box[edge] - corners[at]) < 0.02),
      );
    };
    expect(checkpoints[name].length).toBeGreaterThanOrEqual(name === 'viola-jones' ? 3 : 20);
    expect(checkpoints[name].filter(isMissing)).toEqual([]);
  });

  test('a stopped run goes on as it would have', async ({ skip }) => {
    skip(!steps, 'no run has quantized checkpoints');
    const names = readdirSync(path('run')).map((name) => name.replace(/\.br$/, ''));
    const out = await unpack('run', names);
    const metrics = () =>
      readFileSync(join(out, 'metrics.jsonl'), 'utf8')
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line));
    const [earlier, taken] = [metrics(), []];
    const model = await loadDetector(join(out, 'last.safetensors'), engine);
    await train(model, await loadDataset(path('data')), {
      out,
      resume: true,
      onProgress: (event) => event.type === 'step' && taken.push(event),
    });
    // The losses depend on the weights, the optimiser's state, the split and the place in the data.
    expect(taken).toMatchObject(
      steps.map(({ step, loss, learningRate }) => ({
        step,
        loss: expect.closeTo(loss, 3),
        learningRate: expect.closeTo(learningRate, 9),
      })),
    );
    expect(metrics()).toMatchObject([...earlier, {}, {}]);
  });
});
