import { expect, test } from 'vitest';
import { smallModel, workspace } from '../fixtures/det.ts';

const { det, path } = workspace();

test('it times a checkpoint, and its two tables account for the same calls', async () => {
  await (await smallModel(['cat'])).save(path('m.safetensors'));
  const { stdout, stderr } = await det('bench --model m.safetensors --runs 2 --json');
  expect(stderr).toContain('noise');
  const { first, latency, imagesPerSecond, peak, kernels, shapes } = JSON.parse(stdout);
  for (const figure of [first, latency, imagesPerSecond, peak.operationsPerSecond, peak.bytesPerSecond])
    expect(figure).toBeGreaterThan(0);
  expect(kernels.map(({ kernel }) => kernel)).toEqual(expect.arrayContaining(['roiAlign', 'nms']));
  const times = kernels.map(({ milliseconds }) => milliseconds);
  expect(times).toEqual(times.toSorted((a, b) => b - a));
  const sum = (rows, figure) => rows.reduce((total, row) => total + row[figure], 0);
  for (const figure of ['calls', 'milliseconds'])
    expect(sum(shapes, figure)).toBeCloseTo(sum(kernels, figure), 6);
});

test('a name alone gives an untrained model', async () => {
  const { stdout, stderr } = await det('bench --model centernet-resnet18 --size 64 --runs 1');
  expect(stderr).toContain('untrained');
  expect(stdout).toMatch(/^centernet-resnet18 at size 64, .*\nfirst image +\d+ ms\n/);
  expect(stdout).toMatch(/^operation +calls +ms +of the time +of the peak$/m);
});
