import { readdir, readFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { maskBox, maskFromPixels, rasterise } from '@det/core';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { type Dataset, selectSplit } from '../dataset.ts';
import { tidyName } from '../fields.ts';
import {
  cvatBox,
  cvatImage,
  cvatXml,
  type Files,
  labelmeJson,
  outline,
  photo,
  writeFolder,
} from '../fixtures/scratch-dataset.ts';
import { loadDataset } from '../load.ts';
import { writeDetections } from './detections.ts';
import { writeDataset } from './write.ts';

const formats = ['coco', 'voc', 'yolo'] as const;
const size = { width: 200, height: 100 };
const box = { x1: 10, y1: 20, x2: 30, y2: 40 };
const object = (fields = {}) => ({ classId: 0, box, crowd: false, difficult: false, area: 400, ...fields });
const sample = (file: string, objects = [object()]) => ({ id: basename(file), file, ...size, objects });
const objectsOf = (dataset: Dataset) => selectSplit(dataset, 'all').flatMap(({ objects }) => objects);

/** Writes the splits that `arrange` makes of a folder of photos, and loads the result. */
async function roundTrip(format, classes: string[], photos: string[], arrange, options = {}) {
  const root = await writeFolder(Object.fromEntries(photos.map((name) => [`in/${name}`, photo])));
  const splits = arrange(photos.map((name) => join(root, 'in', name)));
  const losses = await writeDataset({ classes, splits }, join(root, 'out'), { format, ...options });
  const images = options.copyImages === false ? join(root, 'in') : undefined;
  const read = await loadDataset(join(root, 'out'), { images });
  return { root, written: { classes, splits } as Dataset, read, losses };
}

const oneImage = (format, objects, options = {}) =>
  roundTrip(format, ['cat'], ['a.jpg'], ([file]) => ({ val: [sample(file, objects)] }), options);

test.each(formats)('%s gives back any classes and boxes, and hostile names stay text', async (format) => {
  const hostile = [
    '<script>',
    '=1+1',
    '../x',
    '007',
    'true',
    'null',
    'a: b # c',
    '"\'&amp;]]>',
    'a\r\n\tb',
    '__proto__',
  ];
  const name = fc.oneof(fc.constantFrom(...hostile), fc.string({ unit: 'grapheme', minLength: 1 }));
  const classes = fc.uniqueArray(
    name.map((text) => tidyName(text) || 'x'),
    { minLength: 3, maxLength: 3 },
  );
  const span = (side: number) =>
    fc
      .uniqueArray(fc.nat(100 * side), { minLength: 2, maxLength: 2 })
      .map((ends) => ends.sort((a, b) => a - b));
  const objects = fc.array(
    fc
      .tuple(fc.nat(2), span(200), span(100))
      .map(([classId, [x1, x2], [y1, y2]]) =>
        object({ classId, box: { x1: x1 / 100, y1: y1 / 100, x2: x2 / 100, y2: y2 / 100 } }),
      ),
    { minLength: 1, maxLength: 4 },
  );
  const photos = ['<b>&é 猫.JPG', '=1+1 "a.b".jpg', 'labels.jpg'];
  const toHundredths = (dataset: Dataset) =>
    JSON.stringify(outline(dataset)).replace(/\d+\.\d+/g, (value) =>
      String(Number(Number(value).toFixed(2))),
    );
  const survives = fc.asyncProperty(classes, objects, objects, async (names, first, second) => {
    const { read, written } = await roundTrip(format, names, photos, ([a, b, c]) => ({
      train: [sample(a, first), sample(b, [])],
      val: [sample(c, second)],
    }));
    expect([read.format, read.problems]).toEqual([format, []]);
    expect(toHundredths(read)).toBe(toHundredths(written));
    if (format !== 'voc') expect(read.classes).toEqual(names);
  });
  await fc.assert(survives, { seed: 1, numRuns: 20 });
});

test.each(formats)('%s gives back any mask, with holes and in pieces, to the pixel', async (format) => {
  const blocks = fc
    .array(fc.boolean(), { minLength: 25, maxLength: 25 })
    .filter((cells) => cells.includes(true));
  const survives = fc.asyncProperty(blocks, async (cells) => {
    const cellAt = (at: number) => 5 * Math.floor(at / 200 / 20) + Math.floor((at % 200) / 40);
    const mask = maskFromPixels({
      ...size,
      data: Uint8Array.from({ length: 20_000 }, (_, at) => +cells[cellAt(at)]),
    });
    const { read } = await oneImage(format, [object({ box: maskBox(mask), segmentation: mask })]);
    expect(rasterise(objectsOf(read)[0].segmentation, size)).toEqual(mask);
  });
  await fc.assert(survives, { seed: 1, numRuns: 15 });
});

test.each([
  ['coco', 3, [/"difficult".*\(1 object\)/]],
  ['voc', 3, [/no polygons.*\(2 objects\)/, /no crowds/, /cannot overlap.*\(1 object\)/]],
  ['yolo', 2, [/no crowds/, /"difficult"/, /box becomes its bounds/, /rectangular masks/]],
])('%s says what it cannot hold', async (format, kept, expected) => {
  const segmentation = [[10, 20, 30, 20, 30, 30]];
  const objects = [
    object({ segmentation }),
    object({ segmentation, crowd: true }),
    object({ difficult: true }),
  ];
  const { read, losses } = await oneImage(format, objects);
  expect(losses).toEqual(expected.map((loss) => expect.stringMatching(loss)));
  expect(objectsOf(read)).toHaveLength(kept);
  const boxesOnly = objectsOf((await oneImage(format, objects, { masks: false })).read);
  expect(boxesOnly[0]).not.toHaveProperty('segmentation');
  expect(boxesOnly[0].box.y2).toBeCloseTo(40);
});

test.each(formats)('%s keeps namesakes apart, whether or not they are copied', async (format) => {
  const photos = ['x/a.jpg', 'y/a.jpg', 'y/a-2.jpg', 'y/ two\nlines.jpg'];
  const arrange = (files: string[]) => ({
    val: files.map((file, classId) => sample(file, [object({ classId })])),
  });
  const copied = await roundTrip(format, [...'pqrs'], photos, arrange);
  expect(
    outline(copied.read)
      .val.map((line) => line.slice(0, -12))
      .sort(),
  ).toEqual(['_two_lines.jpg: s', 'a-2.jpg: r', 'a-3.jpg: q', 'a.jpg: p']);
  expect(copied.losses).toEqual([expect.stringMatching(/renamed \(2 images\)/)]);
  const { root, read } = await roundTrip(format, [...'pqr'], photos.slice(0, 3), arrange, {
    copyImages: false,
  });
  const fileOfClass = read.splits.val.map(({ file, objects }) => [objects[0].classId, file]);
  expect(fileOfClass.sort()).toEqual(
    photos.slice(0, 3).map((name, classId) => [classId, join(root, 'in', name)]),
  );
});

test('nothing is overwritten, and a failure leaves nothing behind', async () => {
  const root = await writeFolder({ 'a.jpg': photo, 'full/data.yaml': 'mine' });
  const write = (out: string, format, name = 'cat', file = 'a.jpg') =>
    writeDataset({ classes: [name], splits: { val: [sample(join(root, file))] } }, join(root, out), {
      format,
    });
  await expect(write('full', 'yolo')).rejects.toThrow('already holds data.yaml');
  expect(await readFile(join(root, 'full/data.yaml'), 'utf8')).toBe('mine');
  await expect(write('a.jpg', 'yolo')).rejects.toThrow(/Cannot write .*a\.jpg/);
  await expect(write('out', 'coco', 'cat', 'gone.jpg')).rejects.toThrow('gone.jpg: there is no such image');
  await expect(write('out', 'voc', '\x1b[2J')).rejects.toThrow('VOC cannot hold the name "\\u001b[2J"');
  expect(await readdir(join(root, 'out'))).toEqual([]);
});

test.each(formats)('detections become %s labels that load beside their photos', async (format) => {
  const root = await writeFolder({ 'test/a.jpg': photo, 'test/b.jpg': photo });
  const mask = rasterise([[10, 20, 30, 20, 30, 40, 10, 40]], size);
  const detections = [
    { classId: 1, box, mask },
    { classId: 0, box: { ...box, x1: 200, x2: 210 } },
  ];
  const results = ['a', 'b'].map((name, index) => ({
    source: join(root, `test/${name}.jpg`),
    ...size,
    detections: index ? [] : detections,
  }));
  await writeDetections(results, ['cat', 'dog'], join(root, 'out'), { format });
  const read = await loadDataset(join(root, 'out'), { images: join(root, 'test') });
  expect(Object.values(outline(read))).toEqual([['a.jpg: dog 10 20 30 40', 'b.jpg:']]);
  expect(rasterise(objectsOf(read)[0].segmentation, size)).toEqual(mask);
  expect(read.problems).toEqual([]);
});

test('a YOLO data set has polygons in every file or in none', async () => {
  const arrange = ([a, b]: string[]) => ({
    train: [sample(a)],
    val: [sample(b, [object({ segmentation: [[10, 20, 30, 20, 30, 40]] })])],
  });
  const { read, losses } = await roundTrip('yolo', ['cat'], ['a.jpg', 'b.jpg'], arrange);
  expect(objectsOf(read).map(({ segmentation }) => segmentation?.[0].length)).toEqual([8, 6]);
  expect(losses).toEqual([expect.stringMatching(/rectangular masks.*\(1 object\)/)]);
});

test.each<[string, Files]>([
  ['angles', { 'a.xml': cvatXml(cvatImage(cvatBox('cat', 'rotation="10"'))) }],
  ['attributes', { 'a.json': labelmeJson([{ flags: { asleep: true } }, { flags: { asleep: false } }]) }],
])('%s that were not read are reported as lost: %#', async (what, labels) => {
  const root = await writeFolder({ ...labels, 'a.jpg': photo });
  const losses = await writeDataset(await loadDataset(root), join(root, 'out'), { format: 'coco' });
  expect(losses).toEqual([`det does not keep ${what}, so they are dropped (1 object)`]);
});
