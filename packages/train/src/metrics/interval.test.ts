import { Random } from '@det/core';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { Sample } from '../data/dataset.ts';
import { describeAp, type IntervalOptions, matchForResampling, scoreIntervals } from './interval.ts';
import type { ScoredBox } from './metrics.ts';
import { reweighter } from './resampling.ts';
import { scoreDetections } from './score.ts';

const classes = ['cat', 'dog'];
type Photo = { objects: Sample['objects']; found: ScoredBox[] };

/** Photos differ in how hard they are, so the objects of one are not independent. */
function drawPhoto(random: Random): Photo {
  const difficulty = random.next();
  const boxAt = (x: number) => ({ x1: x, y1: 0, x2: x + 20, y2: 20 });
  const objects = Array.from({ length: random.pick([0, 1, 2, 6]) }, (_, at) => ({
    ...{ classId: random.pick([0, 0, 1]), box: boxAt(40 * at), area: 400 },
    ...{ crowd: random.next() < 0.1, difficult: random.next() < 0.1 },
  }));
  const found = [...objects, ...objects, { classId: 1, box: boxAt(500) }].map(({ classId, box }, at) => ({
    classId,
    score: random.next() / (at < objects.length ? 1 : 2),
    box: boxAt(box.x1 + 9 * difficulty * random.next()),
  }));
  return { objects, found };
}

const splitOf = (photos: Photo[]): [Sample[], ScoredBox[][]] => [
  photos.map(({ objects }, id) => ({ id, file: `${id}.jpg`, width: 600, height: 20, objects })),
  photos.map(({ found }) => found),
];
const drawPhotos = (count: number, random: Random) => Array.from({ length: count }, () => drawPhoto(random));

function intervalOf(photos: Photo[]) {
  const split = splitOf(photos);
  return scoreIntervals(...split, scoreDetections(...split, { classes }), { classes }).interval;
}

test.each<[Partial<IntervalOptions>, number]>([
  [{ metric: 'voc' }, 1e-9],
  // COCO samples the curve at 101 recalls.
  [{ metric: 'coco' }, 0.01],
  [{ metric: 'coco', iou: 0.7, maxDetections: 2 }, 0.01],
])('reweighting gives the AP of a split that repeats its photos, with %o', (rules, tolerance) => {
  const options = { classes, ...rules };
  const copiesOfEach = fc.array(fc.nat(3), { minLength: 1, maxLength: 12 });
  fc.assert(
    fc.property(fc.nat(), copiesOfEach, (seed, copies) => {
      const photos = drawPhotos(copies.length, new Random(seed));
      const repeated = photos.flatMap((photo, at) => Array(copies[at]).fill(photo));
      const { ap } = scoreDetections(...splitOf(repeated), options).box;
      const reweighted = reweighter(matchForResampling(...splitOf(photos), options))(Int32Array.from(copies));
      if (ap === null) expect(reweighted).toBeNaN();
      else expect(Math.abs(reweighted - ap)).toBeLessThan(tolerance);
    }),
    { seed: 1 },
  );
});

test.each([
  [5, 1],
  [30, 0.4],
  [150, 0.16],
])('the interval of %i photos holds the AP of 5,000, and is narrower than %f', (count, widest) => {
  const random = new Random(count);
  const { ap } = scoreDetections(...splitOf(drawPhotos(5000, random)), { classes }).box;
  const intervals = Array.from({ length: 200 }, () => intervalOf(drawPhotos(count, random)) ?? [0, 1]);
  // 95% is 190, and chance takes up to 9 from that.
  expect(intervals.filter(([low, high]) => low <= ap && ap <= high).length).toBeGreaterThanOrEqual(181);
  expect(intervals.reduce((sum, [low, high]) => sum + high - low, 0) / 200).toBeLessThan(widest);
});

test('photos that agree tell nothing until there are enough of them', () => {
  const box = { x1: 0, y1: 0, x2: 20, y2: 20 };
  const objects = [{ classId: 0, box, area: 400, crowd: false, difficult: false }];
  const perfect = (count: number) => Array(count).fill({ objects, found: [{ classId: 0, score: 1, box }] });
  const empty = Array(50).fill({ objects: [], found: [] });
  expect(intervalOf([...perfect(2), ...empty])).toEqual([0, 1]);
  expect(describeAp(1, intervalOf(perfect(3)))).toBe('AP 1.000 (too few photos to tell)');
  expect(describeAp(1, intervalOf(perfect(50)))).toBe('AP 1.000 (0.98 to 1.00)');
  expect(intervalOf(empty)).toBeUndefined();
});

test('the words round outwards, and never show an interval wider than 0.3', () => {
  expect(describeAp(0.4123, [0.369, 0.461])).toBe('AP 0.412 (0.36 to 0.47)');
  expect(describeAp(0.4, [0.255, 0.551])).toBe('AP 0.400 (too few photos to tell)');
  expect(describeAp(0.4)).toBe('AP 0.400');
});
