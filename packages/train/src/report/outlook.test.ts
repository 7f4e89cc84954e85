import { expect, test } from 'vitest';
import { outlookOf } from './outlook.ts';

const runOf = (aps, { first = 1, losses = [], ...more } = {}) =>
  aps.map((ap, at) => ({
    ...{ step: 10 * (first + at), epoch: first + at, images: 100, box: { ap }, interval: [ap, ap + 0.1] },
    ...{ validationLosses: { box: losses[at] ?? 1 }, ...more },
  }));

test.each([
  ['climbs, and flattens only at its end', runOf([0.1, 0.2, 0.3, 0.3]), 'probably', /0.100 after epoch 2/],
  ['has not begun to learn', runOf([0, 0.001, 0.004]), 'probably', /hardly left 0/],
  ['is level in its second half', runOf([0.2, 0.4, 0.405, 0.41]), 'little', /less than 0.02/],
  ['peaks early', runOf([0.3, 0.4, 0.36, 0.35]), 'no', /highest at epoch 2 of 4/],
  ['overfits', runOf([0.3, 0.4, 0.39, 0.39], { losses: [2, 1, 1.1, 1.3] }), 'no', /done worse/],
  ['never beats its start', runOf([0.5, 0.2, 0.3, 0.4], { first: 0 }), 'no', /0.500 that the run began/],
  ['beats its start', runOf([0.3, 0.2, 0.3, 0.35, 0.4], { first: 0 }), 'probably', /0.100/],
  ['stored no intervals', runOf([0.1, 0.2, 0.3, 0.3], { interval: undefined }), 'probably', /0.100/],
  ['has one validation', runOf([0.4]), 'unknown', /first half/],
  ['has few photos', runOf([0.1, 0.2, 0.3, 0.4], { images: 5 }), 'unknown', /too few/],
  ['has wide intervals', runOf([0.1, 0.2, 0.3, 0.4], { interval: [0, 0.6] }), 'unknown', /too few/],
  ['scored nothing', runOf([null, null], { images: 0 }), 'unknown', /no AP/],
])('a run that %s', (_, validations, helps, reason) => {
  expect(outlookOf(validations)).toEqual({ helps, reason: expect.stringMatching(reason) });
});
