import { maskArea } from '@det/core';
import { encodeBinary } from '@thi.ng/rle-pack';
import { expect, test } from 'vitest';
import { type Files, loadFiles, outline, photo, report, studioTask } from '../fixtures/scratch-dataset.ts';

const load = (tasks: object[], photos: Files = { 'a.jpg': photo }) =>
  loadFiles({ 'val.json': JSON.stringify(tasks), ...photos });

test.each([
  ['/data/upload/3/0a1b2c3d-a b.jpg', 'a b.jpg'],
  ['/data/upload/3/0a1b2c3d-a.jpg', 'images/0a1b2c3d-a.jpg'],
  ['/data/local-files/?d=shots%2Fa%20b.jpg', 'shots/a b.jpg'],
  ['https://example.com/100%/a.jpg?signature=x/y', 'a.jpg'],
])('%s is %s', async (address, path) => {
  const dataset = await load([studioTask(address)], { [path]: photo });
  expect(dataset).toMatchObject({ format: 'label-studio', problems: [] });
  expect(outline(dataset).val).toEqual([`${path.split('/').at(-1)}: cat 10 20 30 40`]);
});

test('each region that has an area is an object', async () => {
  const rgba = Uint8Array.from({ length: 80_000 }, (_, at) => (at >= 4 * 410 && at < 4 * 415 ? 255 : 0));
  const upright = { x: 5, y: 20, width: 10, height: 20 };
  const results = [
    { value: { x: 50, y: 10, width: 20, height: 10, rotation: 90, rectanglelabels: ['turned'] } },
    {
      value: {
        points: [
          [5, 20],
          [15, 20],
          [10, 40],
        ],
        polygonlabels: ['polygon'],
      },
    },
    { value: { x: 50, y: 50, radiusX: 10, radiusY: 5, rotation: 90, ellipselabels: ['ellipse'] } },
    { value: { rle: [...encodeBinary(rgba, rgba.length)], brushlabels: ['brush'] } },
    { id: 'x', value: upright },
    { id: 'x', value: { ...upright, labels: ['apart'] } },
    { type: 'keypointlabels', value: { x: 1, y: 1, width: 0.5, keypointlabels: ['nose'] } },
  ];
  const dataset = await load([studioTask('a.jpg', results)]);
  expect(outline(dataset).val).toEqual([
    'a.jpg: turned 90 10 100 50, polygon 10 20 30 40, ellipse 95 30 105 70, brush 10 2 15 3, apart 10 20 30 40',
  ]);
  expect(maskArea(dataset.splits.val[0].objects[3].segmentation)).toBe(5);
  expect(report(dataset)).toBe(
    'val.json: region 6 of a.jpg: this "keypointlabels" outlines no region, so it is dropped',
  );
});

test('a skipped task is not background, and an empty annotation is', async () => {
  const skipped = studioTask('b.jpg', [], { annotations: [{ result: [], was_cancelled: true }] });
  const dataset = await load([studioTask('a.jpg'), skipped, studioTask('c.jpg', [])], {
    'a.jpg': photo,
    'c.jpg': photo,
  });
  expect(outline(dataset).val).toEqual(['a.jpg: cat 10 20 30 40', 'c.jpg:']);
  expect(report(dataset)).toMatch(/^val\.json: b\.jpg was skipped/);
});

test('JSON-MIN gives the same', async () => {
  const label = [
    {
      x: 5,
      y: 20,
      width: 10,
      height: 20,
      rectanglelabels: ['cat'],
      original_width: 200,
      original_height: 100,
    },
  ];
  expect(outline(await load([{ image: 'a.jpg', id: 1, label, annotation_id: 1 }])).val).toEqual([
    'a.jpg: cat 10 20 30 40',
  ]);
});

test('a brush mask of another size is refused before it is unpacked', async () => {
  const value = { rle: Array(12).fill(255), brushlabels: ['cat'] };
  await expect(load([studioTask('a.jpg', [{ value }])])).rejects.toThrow(
    'region 1 of a.jpg: its brush mask does not fit',
  );
});
