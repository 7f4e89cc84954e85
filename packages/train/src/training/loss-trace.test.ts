import { expect, test } from 'vitest';
import { meanLosses } from '../history/loss-means.ts';
import { extendTrace } from './loss-trace.ts';

test('a long run keeps few stretches, each with the mean of its own steps', () => {
  let trace = [];
  for (let step = 1; step <= 1000; step++) trace = extendTrace(trace, step / 100, { box: step });
  expect(trace.map(({ count }) => count)).toEqual([...Array(62).fill(16), 8]);
  expect([trace[1].epoch, meanLosses(trace[1])]).toEqual([0.32, { box: 24.5 }]);
  expect([trace[62].epoch, meanLosses(trace[62])]).toEqual([10, { box: 996.5 }]);
});
