import { basename } from 'node:path';
import { expect, test } from 'vitest';
import { checkDataset } from './check.ts';
import { photo, report, vocObject, vocXml, writeFolder } from './fixtures/scratch-dataset.ts';
import { representativeSamples } from './statistics.ts';

const other = (tail: string) => Buffer.concat([photo, Buffer.from(tail)]);

test('it counts classes and sizes, and goes on past what stops training', async () => {
  const cats = ['0 0 10 10', '0 0 10 10', '0 0 40 40', '0 0 100 100'].map((box) => vocObject('cat', box));
  const root = await writeFolder({
    'train/a.xml': vocXml(...cats),
    'train/a.jpg': photo,
    'train/bare.xml': vocXml(),
    'train/bare.jpg': photo.subarray(0, -40),
    'train/comma.xml': vocXml(vocObject('cat', '1,5 2 3 4')),
    'train/comma.jpg': other('1'),
    'val/copy.xml': vocXml(vocObject('Cat')),
    'val/copy.jpg': photo,
  });
  const { dataset, statistics, unreadable } = await checkDataset(root);
  expect(unreadable.map((file) => basename(file))).toEqual(['comma.xml', 'bare.jpg']);
  expect(report(dataset).split('\n')).toEqual(
    [
      /^comma\.xml: line 2: .*no comma/,
      /^bare\.jpg: it is truncated/,
      /^copy\.jpg: this val image is identical to the train image .*a\.jpg$/,
      /"Cat" has no object in train/,
      /"Cat" and "cat" may be one/,
      /^a\.xml: the "cat" box at \(0, 0\) in a\.jpg is there twice$/,
    ].map((line) => expect.stringMatching(line)),
  );
  expect(statistics.splits.train).toEqual({
    images: 2,
    objects: 4,
    background: 1,
    crowds: 0,
    masks: 0,
    most: 4,
  });
  expect(statistics.classes[1]).toEqual({
    name: 'cat',
    objects: { train: 4, val: 0 },
    images: 1,
    small: 2,
    medium: 1,
    large: 1,
    medianSide: 40,
  });
});

test('the images to look at show the rarest classes', () => {
  const samples = Array.from({ length: 50 }, (_, id) => ({ id, objects: [{ classId: id === 17 ? 5 : 0 }] }));
  expect(representativeSamples(samples, 3).map(({ id }) => id)).toEqual([17, 25, 0]);
});
