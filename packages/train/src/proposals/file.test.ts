import { join } from 'node:path';
import { expect, test } from 'vitest';
import { photo, vocObject, vocXml, writeFolder } from '../data/fixtures/scratch-dataset.ts';
import { loadDataset } from '../data/load.ts';
import { withProposals } from './file.ts';

/** The images are 200×100. */
async function read(rows: unknown, split?: string, names = ['train/a', 'train/b', 'val/c']) {
  const files = names.flatMap((name) => [
    [`data/${name}.jpg`, photo],
    [`data/${name}.xml`, vocXml(vocObject('cat'))],
  ]);
  const text = typeof rows === 'string' ? rows : JSON.stringify(rows);
  const root = await writeFolder({ ...Object.fromEntries(files), 'boxes.json': text });
  const data = await loadDataset(join(root, 'data'));
  const warnings: string[] = [];
  const onWarning = (message: string) => warnings.push(message);
  const { splits } = await withProposals(data, join(root, 'boxes.json'), { split, onWarning });
  expect(data.splits.train[0].proposals).toBeUndefined();
  return { boxes: [...splits.train, ...splits.val].map(({ proposals }) => proposals?.join(' ')), warnings };
}

const row = (image_id: string, bbox: unknown[] = [1, 2, 3, 4], score?: number) => ({ image_id, bbox, score });

test('boxes are ranked by score, clipped, and dropped when nothing is left', async () => {
  const rows = [
    row('a', [1, 2, 3, 4], 0.1),
    row('c', [-5, 90, 300, 20], -3),
    row('a', ['5', 6, 7, 8.5], 0.9),
    row('a', [2, 2, 2, 2], 0.1),
    row('b', [200, 0, 9, 9], 1),
    row('b', [5, 5, 0, 9], 1),
  ];
  expect(await read(rows)).toEqual({
    boxes: ['5 6 12 14.5 1 2 4 6 2 2 4 4', '', '0 90 200 100'],
    warnings: [],
  });
});

test('without scores the order is the file’s, across the pieces in which it is read', async () => {
  const lefts = Array.from({ length: 5000 }, (_, index) => (index * 7) % 190);
  const text = JSON.stringify(
    lefts.map((x) => row('c', [x, 0, 5, 5])),
    null,
    '\t',
  );
  const { boxes } = await read(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'val');
  expect(boxes[2]).toBe(lefts.flatMap((x) => [x, 0, x + 5, 5]).join(' '));
});

test('an image or a split that the file leaves out is named', async () => {
  expect(await read([row('a')])).toEqual({
    boxes: ['1 2 4 6', '', undefined],
    warnings: [expect.stringContaining('1 of the train images (b)'), expect.stringContaining('val split')],
  });
});

test('splits that share ids are read one at a time', async () => {
  const names = ['train/a', 'val/a'];
  await expect(read([row('a')], 'all', names)).rejects.toThrow('one split at a time');
  expect(await read([row('a')], 'val', names)).toEqual({ boxes: [undefined, '1 2 4 6'], warnings: [] });
});

test.each([
  [[row('z')], /no image with id z\. Use its own ids \(c\)/],
  [[row('a')], /another split/],
  [[row('c'), row('c', [1, 2, 3])], /proposal 2: expected \[x, y, width, height\]/],
  [[row('c', [9, 9, -3, 4])], /negative size/],
  [[row('c', [0.1, 0.1, 0.5, 0.5])], /fractions/],
  [[row('c'), row('c', undefined, 1)], /only some proposals have a score/],
  [{ c: [[1, 2, 3, 4]] }, /not a JSON list/],
  [[], /not a JSON list/],
  ['', /not a JSON list/],
  ['[{"image_id": "c", "bbox": [1, 2', /boxes\.json: this is not valid JSON/],
])('a file that does not fit is refused: %j', async (rows, message) => {
  await expect(read(rows, 'val')).rejects.toThrow(message);
});
