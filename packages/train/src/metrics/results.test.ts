import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import {
  cocoJson,
  type Files,
  photo,
  vocObject,
  vocXml,
  writeFolder,
} from '../data/fixtures/scratch-dataset.ts';
import { loadDataset } from '../data/load.ts';
import { readDetections, writeResults } from './results.ts';

const twoSplits = {
  'train.json': cocoJson({ categories: [{ id: 1, name: 'dog' }] }),
  'val.json': cocoJson({
    images: [{ id: 2, file_name: 'b.jpg', width: 200, height: 100 }],
    annotations: [{ image_id: 2, category_id: 1, bbox: [1, 2, 3, 4] }],
  }),
};
const row = (image_id: unknown, category_id: unknown) => ({
  image_id,
  category_id,
  bbox: [1, 2, 3, 4],
  score: 0.5,
});
const found = (classId: number) => ({ classId, score: 0.5, box: { x1: 1, y1: 2, x2: 4, y2: 6 } });

async function read(
  labels: Files,
  results: unknown,
  onWarning = (message: string): void => expect.fail(message),
) {
  const root = await writeFolder({ ...labels, 'results.json': JSON.stringify(results) });
  const dataset = await loadDataset(root);
  return readDetections(join(root, 'results.json'), dataset, dataset.splits.val, { onWarning });
}

test("ids are those of the split's own label file, and other splits are passed over", async () => {
  expect(await read(twoSplits, [row(1, 1), row('2', 1)])).toEqual([[found(1)]]);
  expect(await read(twoSplits, [])).toEqual([[]]);
});

test('formats without ids go by file stem, and by class index or name', async () => {
  const labels = { 'val/a.jpg': photo, 'val/a.xml': vocXml(vocObject('cat'), vocObject('dog')) };
  expect(await read(labels, [row('a', 0), row('a', 'dog')])).toEqual([[found(0), found(1)]]);
});

test.each([
  [[row(3, 1)], /no image with id 3\. Use its own ids \(2\)/],
  [[row(2, 7)], /no category with id 7\. Use its own ids \(1\)\.$/],
  [[{ ...row(2, 0), bbox: [50, 50, 9, 9] }], /no category with id 0.*Perhaps.*counted from 0/],
  [[row(1, 1)], /another split/],
  [[{ ...row(2, 1), score: null }], /results\.json: expected a number for results\[0\]\.score/],
  [{}, /results\.json: expected an array/],
])('results that do not fit are refused: %j', async (results, message) => {
  await expect(read(twoSplits, results)).rejects.toThrow(message);
});

test("written results carry the label file's own ids, and read back", async () => {
  const categories = [
    { id: 90, name: 'cat' },
    { id: '007', name: 'dog' },
  ];
  const annotations = [{ image_id: 'x', category_id: 90, bbox: [1, 2, 3, 4] }];
  const images = [{ id: 'x', file_name: 'a.jpg', width: 200, height: 100 }];
  const root = await writeFolder({ 'val.json': cocoJson({ categories, images, annotations }) });
  const [dataset, file] = [await loadDataset(root), join(root, 'results.json')];
  const detections = [[found(0), found(1)]];
  await writeResults(file, dataset, dataset.splits.val, detections);
  expect(JSON.parse(await readFile(file, 'utf8'))).toEqual([row('x', 90), row('x', '007')]);
  expect(await readDetections(file, dataset, dataset.splits.val)).toEqual(detections);
});

describe('categories that are numbered otherwise', () => {
  const bboxes = [0, 1, 2].map((place) => [10 + 50 * place, 10, 30, 30]);
  const labelsWith = (ids: number[]) => ({
    'val.json': cocoJson({
      categories: ids.map((id, place) => ({ id, name: 'abc'[place] })),
      annotations: ids.map((category_id, place) => ({ image_id: 1, category_id, bbox: bboxes[place] })),
    }),
    'train.json': cocoJson({
      images: [{ id: 2, file_name: 'b.jpg', width: 200, height: 100 }],
      annotations: [{ image_id: 2, category_id: ids[0], bbox: bboxes[0] }],
      categories: ids.map((id, place) => ({ id, name: 'abc'[place] })),
    }),
  });

  test.each([
    [[0, 1, 2], [1, 2], [0, 1], /one higher.*scored as such/],
    [[0, 1, 2], [1, 2, 3], [0, 1, 2], /one higher.*scored as such/],
    [[1, 2, 3], [0, 1, 2], [0, 1, 2], /one lower.*scored as such/],
    [[1, 5, 9], [0, 1, 2], [0, 1, 2], /categories from 0.*scored as such/],
    [[1, 5, 9], [1, 2, 3], [0, 1, 2], /categories from 1.*scored as such/],
    [[0, 1, 2], [1], [1], /scored as written, but perhaps they are one higher/],
    [[0, 1, 2], [0, 2], [0, 2], undefined],
    [[0, 1, 2], [2, 0, 1], [2, 0, 1], undefined],
  ])('with the ids %j, results of %j have the classes %j', async (ids, categories, classes, warning) => {
    const onWarning = vi.fn();
    const results = categories.map((id, place) => ({ ...row(1, id), bbox: bboxes[place] }));
    const [list] = await read(labelsWith(ids), results, onWarning);
    expect(list.map(({ classId }) => classId)).toEqual(classes);
    expect(onWarning.mock.calls).toEqual(warning ? [[expect.stringMatching(warning)]] : []);
  });
});

describe('an image id', () => {
  const named = (...names: string[]) =>
    Object.fromEntries(
      names.flatMap((name) => [
        [`${name}.jpg`, photo],
        [`${name}.xml`, vocXml(vocObject('cat'))],
      ]),
    );

  test('may lack its leading zeros, or have more', async () => {
    const labels = named('val/000', 'val/0139', 'train/007');
    expect(await read(labels, [row(0, 0), row(139, 0), row('00139', 0), row(7, 0)])).toEqual([
      [found(0)],
      [found(0), found(0)],
    ]);
  });

  test('needs them where they tell images apart', async () => {
    const labels = named('val/001', 'val/01', 'train/a');
    expect(await read(labels, [row('01', 0)])).toEqual([[], [found(0)]]);
    await expect(read(labels, [row(1, 0)])).rejects.toThrow('could mean 001 or 01');
  });
});
