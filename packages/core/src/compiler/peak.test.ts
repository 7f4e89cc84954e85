import { expect, test } from 'vitest';
import { Conv2d, compile, gradients, measurePeak, type Tensor } from '../index.ts';
import { random, toHost } from '../ops/fixtures/plain.ts';
import { shareOfPeak } from './peak.ts';

test('each direction of a convolution counts the direct products, and its operands', async () => {
  const layer = new Conv2d(6, 10, 3, { stride: 2, groups: 2 });
  const run = compile(
    ({ x }: { x: Tensor }) => {
      const [dx, dw] = gradients(layer.forward(x).square().sum(), [x, layer.weight]);
      return { dx, dw };
    },
    { precision: 'f32' },
  );
  const calls = (await run.profile({ x: toHost(random([2, 8, 8, 6])) })).filter(({ kernel }) =>
    kernel.startsWith('convolution'),
  );
  expect(calls.map(({ operations }) => operations)).toEqual(Array(3).fill(2 * (2 * 4 * 4 * 10) * 9 * 3));
  const filterGradient = calls.find(({ kernel }) => kernel === 'convolutionFilterGradient');
  expect(filterGradient?.bytes).toBe(4 * (2 * 8 * 8 * 6 + 2 * 4 * 4 * 10 + 10 * 9 * 3));
});

test('the share of the peak is that of the scarcer resource', async () => {
  const peak = await measurePeak({ device: 'cpu', threads: 1 });
  const [operations, bytes] = [peak.operationsPerSecond / 1000, peak.bytesPerSecond / 1000];
  expect(shareOfPeak({ operations, bytes: bytes / 2, milliseconds: 4 }, peak)).toBeCloseTo(0.25);
  expect(shareOfPeak({ operations, bytes: bytes * 2, milliseconds: 4 }, peak)).toBeCloseTo(0.5);
}, 60_000);
