import fc from 'fast-check';
import { expect, test } from 'vitest';
import { selectSplit } from './dataset.ts';
import {
  cocoJson,
  type Files,
  loadFiles,
  outline,
  photo,
  report,
  vocObject,
  vocXml,
  writeFolder,
} from './fixtures/scratch-dataset.ts';
import { loadDataset } from './load.ts';

function unsplit(count: number): Files {
  const entries = Array.from({ length: count }, (_, index) => [
    [`${index}.jpg`, photo],
    [`${index}.xml`, vocXml(vocObject('cat'))],
  ]);
  return Object.fromEntries(entries.flat());
}

test('boxes are ordered, clipped or dropped, and each is reported with its place', async () => {
  const corners = ['5 5 5 9', '30 40 10 20', '190 -5 210 50', '300 0 310 9', '0 0 200.5 100'];
  const dataset = await loadFiles({
    'a.jpg': photo,
    'a.xml': vocXml(...corners.map((box) => vocObject('c', box))),
  });
  expect(outline(dataset).train).toEqual(['a.jpg: c 10 20 30 40, c 190 0 200 50, c 0 0 200 100']);
  expect(dataset.splits.train[0].objects[1].unclipped).toEqual({ x1: 190, y1: -5, x2: 210, y2: 50 });
  expect(report(dataset).split('\n')).toEqual([
    'a.xml: object 1: the box has no size, so it is dropped',
    "a.xml: object 2: the box's corners are swapped, so they are put in order",
    'a.xml: object 3: the box reaches 10.0 pixels past the edge, so it is clipped',
    'a.xml: object 4: the box lies outside the 200×100 image, so it is dropped',
  ]);
});

test.each([
  [100, 200, 'turned by 90°'],
  [400, 200, 'resized'],
])('a stated size of %i×%i is reported', async (width, height, cause) => {
  const images = [{ id: 1, file_name: 'a.jpg', width, height }];
  const dataset = await loadFiles({ 'a.json': cocoJson({ images }), 'a.jpg': photo });
  expect(dataset.splits.train[0]).toMatchObject({ width: 200, height: 100 });
  expect(report(dataset)).toContain(cause);
});

test('an image whose header cannot be read is reported', async () => {
  const dataset = await loadFiles({ ...unsplit(2), '1.jpg': '' });
  expect(dataset.splits.train).toHaveLength(1);
  expect(report(dataset)).toMatch(/^1\.jpg: it is empty/);
});

test('a seeded split is stated, and is the same in every folder', async () => {
  const dataset = await loadFiles(unsplit(10));
  expect(dataset.seededSplit).toBe(true);
  expect(report(dataset)).toContain('2 of 10 images are held out as val (by file name, seed 0)');
  expect(dataset.splits.val.map(({ id }) => id)).toMatchInlineSnapshot(`
    [
      "2",
      "8",
    ]
  `);
  expect(dataset.splits.train).toHaveLength(8);
  expect(selectSplit(dataset, 'all')).toHaveLength(10);
  expect(() => selectSplit(dataset, 'constructor')).toThrow('Choose one of: train, val, all.');
});

test('an image in two splits is reported', async () => {
  const dataset = await loadFiles({ 'train.json': cocoJson(), 'val.json': cocoJson(), 'a.jpg': photo });
  expect(report(dataset)).toContain('1 image used more than once');
});

test('a folder of two formats says which is read, and an option chooses', async () => {
  const root = await writeFolder({ ...unsplit(1), 'a.json': cocoJson() });
  expect(report(await loadDataset(root))).toContain('it holds coco and voc labels; coco is read');
  expect((await loadDataset(root, { format: 'voc' })).format).toBe('voc');
});

test('a path with no labels, or with only background, is refused', async () => {
  await expect(loadFiles({}, 'gone')).rejects.toThrow(/gone: there is no such file or folder/);
  await expect(loadFiles({ 'a.jpg': photo })).rejects.toThrow(/no labels were found.*COCO.*VOC.*YOLO/);
  await expect(loadFiles({ 'a.jpg': photo, 'a.xml': vocXml() })).rejects.toThrow('no labelled object');
});

test.each([
  ['a.json', cocoJson()],
  ['a.xml', vocXml(vocObject('cat'), vocObject('dog'))],
  ['a.txt', '0 0.1 0.3 0.1 0.2\n0 0.1 0.1 0.2 0.2 0.1 0.3\n'],
  ['data.yaml', 'train: .\nnames:\n  0: cat\n'],
])('a damaged %s gives sound boxes or an error that names a path', async (name, text) => {
  const yolo: Files = name === 'data.yaml' ? { 'a.txt': '0 0.1 0.3 0.1 0.2' } : { 'classes.txt': 'cat' };
  const insertion = fc.constantFrom(
    '',
    '-',
    ',',
    '0',
    '99',
    'e999',
    '"',
    '<',
    '>',
    '\n',
    ' ',
    ':',
    '[',
    '{',
    '*',
  );
  const damage = fc.asyncProperty(fc.nat(text.length), fc.nat(4), insertion, async (at, cut, added) => {
    const root = await writeFolder({
      ...yolo,
      'a.jpg': photo,
      [name]: text.slice(0, at) + added + text.slice(at + cut),
    });
    const result = await loadDataset(root).catch((error: Error) => error);
    if (result instanceof Error) return result.name === 'Error' && result.message.startsWith(root);
    return selectSplit(result, 'all').every(({ objects, width, height }) =>
      objects.every(({ box: { x1, y1, x2, y2 }, classId }) => {
        const inside = x1 >= 0 && y1 >= 0 && x2 <= width && y2 <= height;
        return inside && x1 < x2 && y1 < y2 && classId < result.classes.length;
      }),
    );
  });
  await fc.assert(damage, { seed: 1, numRuns: 150 });
});
