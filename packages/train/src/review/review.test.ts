import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { loadImage, Random } from '@det/core';
import { expect, test } from 'vitest';
import { photo, writeFolder } from '../data/fixtures/scratch-dataset.ts';
import { examine } from './evidence.ts';
import { rankMistakes } from './mistakes.ts';
import { reviewLabels } from './review.ts';

const classes = ['cat', 'dog', 'bird'];
const square = (x1: number, y1: number, side = 20) => ({ x1, y1, x2: x1 + side, y2: y1 + side });
const label = (box, classId = 0, fields = {}) => ({
  box,
  classId,
  crowd: false,
  difficult: false,
  area: 1,
  ...fields,
});
const seen = (box, classId = 0, score = 0.9) => ({ box, classId, score });
const sample = (objects, file = 'a.jpg') => ({ id: file, file, width: 200, height: 100, objects });
const review = (objects, detections) => rankMistakes([examine(sample(objects), detections)], classes);

const [here, there] = [square(10, 10), square(100, 50)];
const wide = square(7, 7, 28);
const cat = { label: 'cat', box: here, score: 0.9 };

test.each([
  ['missing', [], [seen(here), seen(square(11, 10), 1, 0.5)], { box: here, label: null, suggestion: cat }],
  [
    'missing',
    [label(square(15, 10), 1)],
    [seen(here), seen(square(15, 10), 1)],
    { box: here, label: null, suggestion: cat },
  ],
  ['class', [label(here, 1)], [seen(here)], { box: here, label: 'dog', suggestion: cat }],
  ['loose', [label(wide)], [seen(here)], { box: wide, label: 'cat', suggestion: cat }],
  [
    'loose',
    [label(square(5, 5, 35))],
    [seen(here)],
    { box: square(5, 5, 35), label: 'cat', suggestion: cat },
  ],
  ['spurious', [label(here), label(there)], [seen(here)], { box: there, label: 'cat', suggestion: null }],
  ['duplicate', [label(here), label(here)], [seen(here)], { box: here, label: 'cat', suggestion: null }],
])('one %s mistake gives one row', (kind, objects, detections, row) => {
  expect(review(objects, detections)).toEqual([{ file: 'a.jpg', kind, score: expect.any(Number), ...row }]);
});

test.each([
  ['a weak detection on a label', [label(here)], [seen(here, 0, 0.15)]],
  ['a second guess at a class', [label(here)], [seen(here), seen(here, 1, 0.6)]],
  ['a member of a crowd', [label(square(0, 0, 90), 0, { crowd: true })], [seen(here)]],
  ['a difficult object that is not found', [label(here, 0, { difficult: true })], []],
  ['a rider on a horse', [label(here), label(square(12, 12), 1)], [seen(here), seen(square(12, 12), 1, 0.3)]],
  ['nothing at all', [], []],
])('%s is no mistake', (_, objects, detections) => {
  expect(review(objects, detections)).toEqual([]);
});

test.each([1, 0.4])("planted mistakes outrank a noisy model's own, with scores of up to %s", (scale) => {
  const random = new Random(scale * 10);
  const jitter = ({ x1, y1 }) => square(x1 + random.next(), y1 + random.next());
  const planted = [
    [label(there, 1)],
    [label(here, 2), label(there, 1)],
    [label(wide), label(there, 1)],
    [label(here), label(there, 1), label(square(50, 70), 1)],
  ];
  const images = Array.from({ length: 100 }, (_, index) => {
    const score = index < planted.length ? 0.8 : 0.3 + 0.7 * random.next();
    const phantom = seen(square(160, 10), 0, scale * 0.4 * random.next());
    const detections = [seen(jitter(here), 0, scale * score), seen(jitter(there), 1, scale * score), phantom];
    return examine(sample(planted[index] ?? [label(here), label(there, 1)], `${index}`), detections);
  });
  const rows = rankMistakes(images, classes);
  expect(
    rows
      .slice(0, 4)
      .map(({ file, kind }) => `${file} ${kind}`)
      .sort(),
  ).toEqual(['0 missing', '1 class', '2 loose', '3 spurious']);
  expect(rows.length).toBeGreaterThan(4);
  expect(rows.every(({ score }, at) => score > 0 && score <= (rows[at - 1]?.score ?? 1))).toBe(true);
});

test('a confusion that the model makes all the time ranks below a rare one', () => {
  const images = [1, 1, 1, 1, 1, 1, 2].map((classId) =>
    examine(sample([label(here)]), [seen(here, classId)]),
  );
  expect(rankMistakes(images, classes)[0].suggestion.label).toBe('bird');
});

test('many rows of one image do not crowd out the row of another', () => {
  const places = [10, 50, 90].map((x) => square(x, 10, 19));
  const images = [
    examine(sample(places.map((box) => label(box))), []),
    examine(sample([label(square(10, 10, 18))], 'b.jpg'), []),
  ];
  expect(rankMistakes(images, classes).map(({ file }) => file)).toEqual(['a.jpg', 'b.jpg', 'a.jpg', 'a.jpg']);
});

test('a loose box ranks lower in a class whose boxes the model often draws otherwise', () => {
  const images = [0, 0, 0, 1].map((classId) =>
    examine(sample([label(wide, classId)]), [seen(here, classId)]),
  );
  expect(rankMistakes(images, classes)[0].label).toBe('dog');
});

test('reviewLabels averages two sizes, or those of `scales`', async () => {
  const root = await writeFolder({ 'a.jpg': photo });
  const val = [sample([label(there)], join(root, 'a.jpg'))];
  const data = { format: 'coco', classes, splits: { val }, problems: [] };
  const detect = async (_, { scales }) => ({
    detections: [seen(there), ...(scales[0] === 1 ? [seen(here)] : [])],
  });
  const model = { classes, threshold: 0.5, network: {}, detect };
  expect(await reviewLabels(model, data)).toMatchObject([{ suggestion: { ...cat, score: 0.45 } }]);
  expect(await reviewLabels(model, data, { scales: [1] })).toMatchObject([{ suggestion: cat }]);
});

test('reviewLabels matches classes by name, passes over unreadable images, and doubts a weak model', async () => {
  const root = await writeFolder({ 'a.jpg': photo, 'cut.jpg': photo.subarray(0, 50) });
  const val = ['a.jpg', 'cut.jpg'].map((name) => sample([label(here, 1)], join(root, name)));
  const data = { format: 'coco', classes, splits: { val }, problems: [] };
  const detect = async (file) => ({
    ...(await loadImage(file)),
    detections: [seen(here, 2), seen(there, 0)],
  });
  const model = { classes: ['ufo', 'dog', 'Cat'], threshold: 0.5, network: {}, detect };
  const warnings = [];
  const rows = await reviewLabels(model, data, {
    rename: { Cat: 'cat' },
    onWarning: (text) => warnings.push(text),
  });
  expect(rows).toMatchObject([{ kind: 'class', label: 'dog', suggestion: cat }]);
  expect(warnings).toEqual([
    expect.stringMatching(/cut.jpg.*left out/),
    expect.stringMatching(/only 0 of the 1/),
  ]);
  await expect(reviewLabels({ ...model, classes: ['cat'] }, data)).rejects.toThrow(
    "no class for the data set's dog",
  );
  for (const { file } of val) rmSync(file);
  await expect(reviewLabels(model, data)).rejects.toThrow(
    'None of the 2 images was found. Name their folder',
  );
});
