import { basename, join } from 'node:path';
import { Random } from '@det/core';
import { Detector } from '@det/models';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { writeFolder } from '../data/fixtures/scratch-dataset.ts';
import { doubtOf, rankPhotos } from './next-photos.ts';
import { spread } from './spread.ts';

const plain = (background: string) =>
  sharp({ create: { width: 40, height: 30, channels: 3, background } })
    .png()
    .toBuffer();
const colours = {
  red1: '#e00',
  red2: '#e01',
  red3: '#e02',
  green: '#0e0',
  blue: '#00e',
  'blue copy': '#00e',
};

async function photos(): Promise<string> {
  const files = { 'done/upload.png': await plain(colours.red1), 'new/broken.png': '' };
  for (const [name, colour] of Object.entries(colours)) files[`new/${name}.png`] = await plain(colour);
  return writeFolder(files);
}
const names = (ranked) => ranked.map(({ file }) => basename(file, '.png'));

test('unlike photos come first, and copies of labelled or chosen ones never', async () => {
  const root = await photos();
  const warnings = [];
  const ranked = await rankPhotos(join(root, 'new'), {
    labelled: join(root, 'done'),
    onWarning: (text) => warnings.push(text),
  });
  expect(names(ranked)).toEqual(['blue copy', 'green', 'red3', 'red2']);
  expect(ranked[0]).toMatchObject({ doubt: null, novelty: 1 });
  expect(warnings).toEqual([expect.stringMatching(/broken.png.*left out/)]);
  await expect(rankPhotos(join(root, 'new/broken.png'))).rejects.toThrow('No image can be read');
  await expect(rankPhotos(root, { count: 0 })).rejects.toThrow('count');
});

test("a model's doubt puts a photo first, but not its near copies too", async () => {
  const detect = async (file: string) => ({
    detections: [{ score: /red/.test(basename(file)) ? 0.5 : /green/.test(file) ? 0.7 : 0.99 }],
  });
  const model = Object.assign(Object.create(Detector.prototype), { threshold: 0.5, detect });
  const ranked = await rankPhotos(join(await photos(), 'new'), { model, count: 3, onWarning: () => {} });
  expect(names(ranked)).toEqual(['red1', 'green', 'blue copy']);
});

test('doubt peaks at the threshold', () => {
  expect([[], [1], [0.125], [0.25], Array(9).fill(0.25)].map((scores) => doubtOf(scores, 0.25))).toEqual([
    0, 0, 0.05, 0.2, 1,
  ]);
});

test.each([1, 2, 3])('the choice is that of a plain greedy search (seed %i)', (seed) => {
  const random = new Random(seed);
  const point = () => Float32Array.of(random.next(), random.next());
  const known = Array.from({ length: 5 }, point);
  const candidates = Array.from({ length: 60 }, () => ({ look: point(), worth: 0.1 + random.next() }));
  const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
  const all = known.concat(candidates.map(({ look }) => look));
  const unit = Math.hypot(...all.flatMap((a) => all.map((b) => apart(a, b)))) / all.length;
  const expected = [];
  for (let round = 0; round < 20; round++) {
    const covered = known.concat(expected.map(({ look }) => look));
    const gain = ({ look, worth }) =>
      worth * Math.min(1, ...covered.map((other) => apart(look, other) / unit));
    expected.push(candidates.reduce((best, next) => (gain(next) > gain(best) ? next : best)));
  }
  expect(spread(candidates, known, 20).map(({ item }) => item)).toEqual(expected);
});
