import { Random } from '@det/core';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { matchForResampling } from '../metrics/interval.ts';
import { resampleAp } from '../metrics/resampling.ts';
import { scoreDetections } from '../metrics/score.ts';
import { guess, label, sampleOf } from '../report/fixtures/cases.ts';
import { pairedDifference, unpairedDifference } from './difference.ts';

const classes = ['cat', 'dog'];

/** Two models on one draw of 60 photos. Both find the same photos hard, and the second's errors are `share` as large. */
function trial(random: Random, share: number) {
  const samples = Array.from({ length: 60 }, (_, id) =>
    sampleOf(
      [0, 50, 100].slice(random.pick([0, 1, 2])).map((x) => label(random.pick([0, 1]), x)),
      id,
    ),
  );
  const difficulties = samples.map(() => random.next());
  const [baseline, run] = [1, share].map((error) => {
    const detections = samples.map(({ objects }, id) =>
      objects.map(({ classId, box }) =>
        guess(classId, box.x1 + error * difficulties[id] * (5 + 2 * random.next()), random.next()),
      ),
    );
    const split = matchForResampling(samples, detections, { classes });
    return { ap: scoreDetections(samples, detections, { classes }).box.ap, shifts: resampleAp(split), split };
  });
  return pairedDifference(run, baseline, run.split);
}

test('two equal models seldom differ, and the noise is as large as the spread of their differences', () => {
  const random = new Random('equal');
  const trials = Array.from({ length: 100 }, () => trial(random, 1));
  expect(trials.filter(({ verdict }) => verdict === 'within noise').length).toBeGreaterThanOrEqual(91);
  const spread = 1.96 * Math.sqrt(trials.reduce((sum, { ap }) => sum + ap ** 2, 0) / 100);
  const noise = trials.reduce((sum, one) => sum + one.noise, 0) / 100;
  expect(noise / spread).toBeGreaterThan(0.85);
  expect(noise / spread).toBeLessThan(1.5);
});

test('a real difference is found, in its direction', () => {
  const random = new Random('unequal');
  expect([0.6, 1.6].map((share) => trial(random, share).verdict)).toEqual(['better', 'worse']);
});

test('stored intervals add in quadrature, by the sides that face each other', () => {
  const [low, high] = [
    { ap: 0.4, interval: [0.3, 0.43] },
    { ap: 0.46, interval: [0.42, 0.6] },
  ];
  expect(unpairedDifference(high, low)).toEqual({
    ap: expect.closeTo(0.06),
    noise: expect.closeTo(0.05, 9),
    verdict: 'better',
  });
  expect(unpairedDifference({ ap: 0.42, interval: [0.38, 0.5] }, low).verdict).toBe('within noise');
  expect(unpairedDifference({ ap: 0.5, interval: [0.2, 0.8] }, low).verdict).toBe('too few photos');
  expect(unpairedDifference({ ap: 0, interval: [0, 1] }, { ap: 1, interval: [0, 1] })).toEqual({
    ap: -1,
    verdict: 'too few photos',
  });
  expect(unpairedDifference({ ap: 0.9 }, low).verdict).toBe('noise unknown');
});

test('the order of two runs changes only the direction', () => {
  const estimate = fc.tuple(fc.nat(100), fc.nat(100), fc.nat(100)).map((ends) => {
    const [low, ap, high] = ends.sort((a, b) => a - b).map((end) => end / 100);
    return { ap, interval: [low, high] };
  });
  const property = fc.property(estimate, estimate, (a, b) => {
    fc.pre(a.ap !== b.ap);
    const [{ verdict }, back] = [unpairedDifference(a, b), unpairedDifference(b, a)];
    expect(back.verdict).toBe({ better: 'worse', worse: 'better' }[verdict] ?? verdict);
  });
  fc.assert(property, { seed: 3 });
});
