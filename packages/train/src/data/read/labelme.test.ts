import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { maskArea, rasterise } from '@det/core';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { checkDataset } from '../check.ts';
import { labelmeJson, loadFiles, outline, photo, report, writeFolder } from '../fixtures/scratch-dataset.ts';
import { writeDataset } from '../write/write.ts';

const pairs = (...values: number[]) => values.flatMap((x, at) => (at % 2 ? [] : [[x, values[at + 1]]]));
const shape = (shape_type: string, points: number[], fields = {}) => ({
  shape_type,
  points: pairs(...points),
  ...fields,
});

test('each shape that has an area is an object, and a group of one label is one', async () => {
  const painted = await sharp(Buffer.of(0, 1, 0, 1, 1, 0), { raw: { width: 3, height: 2, channels: 1 } })
    .png()
    .toBuffer();
  const shapes = [
    {},
    shape('circle', [50, 50, 53, 54]),
    shape('polygon', [0, 0, 4, 0, 4, 4, 0, 4], { group_id: 0 }),
    shape('mask', [100, 10, 102, 11], { mask: painted.toString('base64'), group_id: 0 }),
    shape('polygon', [1, 1, 5, 5], { label: 7, group_id: 0 }),
    shape('line', [1, 1, 5, 5], { label: 'line' }),
    { label: '__ignore__' },
  ];
  const dataset = await loadFiles({ 'a.json': labelmeJson(shapes), 'a.jpg': photo });
  expect(dataset).toMatchObject({ format: 'labelme', classes: ['7', 'cat'] });
  expect(outline(dataset).train).toEqual([
    'a.jpg: cat 10 20 30 40, cat 45 45 55 55, cat 0 0 102 12, 7 1 1 5 5',
  ]);
  const [sample] = dataset.splits.train;
  const areas = sample.objects.map(
    ({ segmentation }) => segmentation && maskArea(rasterise(segmentation, sample)),
  );
  expect(areas).toEqual([undefined, expect.closeTo(25 * Math.PI, -1), 16 + 3, undefined]);
  expect(report(dataset)).toMatch(
    /shape 5: .*three points.*\n.*shape 6: this "line".*\n.*shape 7: "__ignore__"[^\n]*$/,
  );
});

test('a file pairs with the image of its name, or else with its imagePath', async () => {
  const dataset = await loadFiles({
    'train/renamed.json': labelmeJson([{}]),
    'train/renamed.jpg': photo,
    'train/a.jpg': photo,
    'val/labels/1.json': labelmeJson([{ label: 'dog' }], { imagePath: '..\\photos\\b.jpg' }),
    'val/photos/b.jpg': photo,
  });
  expect(outline(dataset)).toEqual({
    train: ['renamed.jpg: cat 10 20 30 40'],
    val: ['b.jpg: dog 10 20 30 40'],
  });
  expect(report(dataset)).toBe('train: 1 image with no readable JSON file left out (a.jpg)');
});

test('one file is read alone, and a broken one is refused with its place', async () => {
  const files = {
    'a.json': labelmeJson([{}]),
    'b.json': labelmeJson([{ points: [['1,5', 2]] }]),
    'a.jpg': photo,
  };
  expect((await loadFiles(files, 'a.json')).format).toBe('labelme');
  await expect(loadFiles(files)).rejects.toThrow(/b\.json: .*no comma for shapes\[0\]\.points/);
  await expect(loadFiles({ 'a.json': labelmeJson([{}]).replace('30', '30,5 1') })).rejects.toThrow(
    /in line 7/,
  );
});

test("a shape's type may have capitals", async () => {
  const dataset = await loadFiles({ 'a.json': labelmeJson([{ shape_type: 'Rectangle' }]), 'a.jpg': photo });
  expect(outline(dataset).train).toEqual(['a.jpg: cat 10 20 30 40']);
});

test('a picture that lies only in its label file is checked and copied like any other', async () => {
  const json = labelmeJson([{}], {
    imagePath: '..\\photos\\old.jpg',
    imageData: photo.toString('base64'),
    imageWidth: null,
  });
  const root = await writeFolder({ 'in/val/a.json': json });
  const { dataset, unreadable } = await checkDataset(join(root, 'in'));
  expect([outline(dataset), dataset.problems, unreadable]).toEqual([
    { val: ['a.jpg: cat 10 20 30 40'] },
    [],
    [],
  ]);
  await writeDataset(dataset, join(root, 'out'), { format: 'yolo' });
  expect(await readFile(join(root, 'out/images/val/a.jpg'))).toEqual(photo);
});
