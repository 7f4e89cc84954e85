import { sealed } from '@det/core/internal';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { type Files, loadFiles, outline, photo, report } from '../fixtures/scratch-dataset.ts';
import { turnPoints } from './shapes.ts';
import { classifyRows } from './yolo-row-kinds.ts';

const row = '0 0.1 0.3 0.1 0.2\n';
const cat = 'images-1.jpg: cat 10 20 30 40';
const tenCats = cat + ', cat 10 20 30 40'.repeat(9);
const dog = 'images-1.jpg: dog 10 20 30 40';
const pair = (images: string, labels: string, rows: string) => ({
  [`${images}/images-1.jpg`]: photo,
  [`${labels}/images-1.txt`]: rows,
});
const layout = (folder: (split: string, kind: string) => string): Files => ({
  ...pair(folder('train', 'images'), folder('train', 'labels'), row),
  ...pair(folder('valid', 'images'), folder('valid', 'labels'), row.replace('0', '1')),
});
const roboflow = layout((split, kind) => `${split}/${kind}`);
const ultralytics = layout((split, kind) => `${kind}/${split}`);
const names = 'names: [cat, dog]\n';
const loadRows = (rows: string, yaml = names) => loadFiles({ 'data.yaml': yaml, ...pair('.', '.', rows) });

test.each<[string, Files, string?]>([
  ['Roboflow', { ...roboflow, 'data.yaml': `${names}train: ../train/images\nval: ../valid/images\ntest:` }],
  [
    'paths from other computers',
    { ...roboflow, 'data.yaml': `${names}train: /Users/x/set/train/images\nvalid: D:\\set\\valid\\images` },
  ],
  [
    'Ultralytics',
    {
      ...ultralytics,
      'x.yml': 'path: ../gone\ntrain: [images/train]\nval: images/valid\nnames:\n  1: dog\n  0: cat',
    },
  ],
  [
    'a data.yaml outside the data',
    { ...ultralytics, 'config/data.yaml': `${names}path: ..\ntrain: images/train\nval: images/valid` },
    'config/data.yaml',
  ],
  ['classes.txt among the labels', { ...roboflow, 'train/labels/classes.txt': '\ufeffcat\r\n\r\ndog \r\n' }],
  [
    "Label Studio's, whose notes.json starts like COCO",
    {
      ...ultralytics,
      'classes.txt': 'cat\ndog\n',
      'notes.json': '{"categories": [{"id": 0, "name": "cat"}, {"id": 1, "name": "dog"}], "info": {}}',
    },
  ],
  [
    'Darknet',
    {
      ...pair('one', 'one', row),
      ...pair('two', 'two', row.replace('0', '1')),
      'obj.data': 'classes = 2\ntrain = "data/a.txt"\nvalid = data/test.txt\nnames = data/obj.names\n',
      'obj.names': 'cat\ndog\n',
      'a.txt': 'data/one/images-1.jpg\n',
      'test.txt': 'data\\two\\images-1.jpg\n',
    },
  ],
])('%s', async (_, files, entry) => {
  const dataset = await loadFiles(files, entry);
  expect(dataset).toMatchObject({ format: 'yolo', classes: ['cat', 'dog'], problems: [] });
  expect(outline(dataset)).toEqual({ train: [cat], val: [dog] });
});

test('a split that is not there is reported, and never stands for all images', async () => {
  const dataset = await loadFiles({ ...ultralytics, 'data.yaml': `${names}test: ../test/images` });
  expect(outline(dataset)).toEqual({ train: [cat], val: [dog] });
  expect(report(dataset)).toBe('data.yaml: "test" is ../test/images, which was not found');
});

test("empty and missing label files are background, and no image takes another split's labels", async () => {
  const dataset = await loadFiles({
    ...roboflow,
    'data.yaml': names,
    'train/images/empty.jpg': photo,
    'train/labels/empty.txt': '',
    'train/images/lone.jpg': photo,
    'valid/labels/lone.txt': row,
    'runs/plot.png': photo,
  });
  expect(outline(dataset).train).toEqual(['empty.jpg:', cat, 'lone.jpg:']);
  expect(report(dataset)).toMatch(
    /^lone\.txt: no image named.*\nimages: 1 image .* background \(lone\.jpg\)$/,
  );
});

test.each(['\ufeff\r\n0\t0.1  0.3 0.1 0.2 \r\n\r\n', '0.0 1e-1 .3 0.1 0.2', '0 0.05 0.2 0.15 0.3 0.1 0.4\n'])(
  '%j is the same box',
  async (rows) => {
    expect(outline(await loadRows(rows)).train).toEqual([cat]);
  },
);

test('a polygon row keeps its outline, in pixels', async () => {
  const [{ segmentation }] = (await loadRows('0 0.25 0.25 0.75 0.25 0.5 1')).splits.train[0].objects;
  expect(segmentation).toEqual([Float64Array.of(50, 25, 150, 25, 100, 100)]);
});

test('a no-break space in a name is a space', async () => {
  expect((await loadRows(row, 'names: [traffic\u00a0light]')).classes).toEqual(['traffic light']);
});

test('an image may be called classes.jpg', async () => {
  const dataset = await loadFiles({ 'data.yaml': names, 'classes.jpg': photo, 'classes.txt': row });
  expect(outline(dataset).train).toEqual(['classes.jpg: cat 10 20 30 40']);
});

test('an image may be called test.jpg', async () => {
  const dataset = await loadFiles({ 'classes.txt': 'cat', 'test.jpg': photo, 'test.txt': row });
  expect([outline(dataset), dataset.problems]).toEqual([{ train: ['test.jpg: cat 10 20 30 40'] }, []]);
});

test('keypoints are not taken for a polygon, and names stay text', async () => {
  const dataset = await loadRows('0 0.1 0.3 0.1 0.2 0.9 0.9', 'names: [007, true]\nkpt_shape: [1, 2]');
  expect(dataset.classes).toEqual(['007', 'true']);
  expect(outline(dataset).train).toEqual(['images-1.jpg: 007 10 20 30 40']);
});

test.each([
  ['0 0,54 0,5 0,1 0,1', /no comma but found "0,54"/],
  ['0 20 30 20 20', /20 looks like pixels/],
  ['2 0.5 0.5 0.1 0.1', /class 2 is not among the names/],
  ['0 0.5 0.5 0.1 0.1 1.57', /6 values may be .* a score or a track id.* an angle/],
  ['0 0.9 0.5 0.5 0.1 0.1', /6 values/],
  ['0 0.5 0.5 0.1', /4 values/],
  ['0 nan 0.5 0.1 0.1', /found "nan"/],
])('%j is refused with its file and line', async (bad, cause) => {
  const error = await loadRows(`${row}\n${bad}`).catch((failure) => failure);
  expect(error.message).toContain('images-1.txt: line 3: ');
  expect(error.message).toMatch(cause);
});

test.each<[Files, RegExp]>([
  [{}, /have no class names/],
  [{ 'data.yaml': 'names: {0: cat, 2: dog}' }, /has no class 1/],
  [{ 'data.yaml': `${names}nc: 3` }, /"nc" is 3/],
  [{ 'data.yaml': 'names: [cat, dog, cat]' }, /data\.yaml: classes 0 and 2 are both called "cat"/],
  [{ 'classes.txt': 'cat\ncat' }, /classes\.txt: classes 0 and 1 are both called/],
  [{ 'a/classes.txt': 'cat\ndog', 'b/classes.txt': 'dog\ncat' }, /b.classes\.txt: its class names differ/],
  [
    { 'data.yaml': names, 'classes.txt': 'dog\ncat' },
    /classes\.txt: .*data\.yaml: class 0 is "dog" here and "cat"/,
  ],
  [{ 'data.yaml': names, 'valid/classes.txt': 'Katze\nHund' }, /classes\.txt: .* differ .*data\.yaml/],
  [{ 'data.yaml': 'nc: many' }, /"nc" is many/],
])('unclear class names are refused: %j', async (files, message) => {
  await expect(loadFiles({ ...roboflow, ...files })).rejects.toThrow(message);
});

test.each<[string, Files]>([
  ['a data.yaml', { 'data.yaml': names, 'valid/data.yaml': 'names: [dog]' }],
  ['a classes.txt', { 'data.yaml': names, 'valid/labels/classes.txt': 'dog\ncat' }],
  ['a list in each folder', { 'train/classes.txt': 'cat', 'valid/classes.txt': 'dog' }],
])("%s gives its own folder's classes", async (_, lists) => {
  const dataset = await loadFiles({ ...roboflow, 'valid/labels/images-1.txt': row, ...lists });
  expect([dataset.classes, outline(dataset)]).toEqual([['cat', 'dog'], { train: [cat], val: [dog] }]);
  expect(report(dataset)).toMatch(/class 0 is "dog" here and "cat" in .*counts for its own folder$/);
});

test('a list that lacks the later classes contradicts nothing', async () => {
  const dataset = await loadFiles({ ...roboflow, 'data.yaml': names, 'valid/classes.txt': 'cat' });
  expect([outline(dataset), dataset.problems]).toEqual([{ train: [cat], val: [dog] }, []]);
});

test('the numbers in use show whether a blank line is a class, or else it is refused', async () => {
  const load = async (...numbers: number[]) => {
    const rows = numbers.map((number) => row.replace('0', String(number))).join('');
    const { classes, splits } = await loadFiles({
      'classes.txt': 'cat\n\ndog\nfox\n\n',
      ...pair('.', '.', rows),
    });
    return splits.train[0].objects.map(({ classId }) => classes[classId]).join();
  };
  expect([await load(0), await load(1, 2), await load(2, 3)]).toEqual(['cat', 'dog,fox', 'dog,fox']);
  await expect(load(0, 2)).rejects.toThrow('classes.txt: line 2 is blank, so class 2 may be "dog" or "fox"');
});

test('"nc" without "names" numbers the classes, unless a list names them', async () => {
  const files = { ...roboflow, 'set.yaml': 'nc: 3', 'model.yaml': 'nc: 80\nbackbone: []' };
  const numbered = await loadFiles(files);
  expect([numbered.classes, report(numbered)]).toEqual([
    ['0', '1', '2'],
    expect.stringMatching(/no "names"/),
  ]);
  expect((await loadFiles({ ...files, 'classes.txt': 'cat\ndog' })).classes).toEqual(['cat', 'dog']);
});

test.each([
  ['0.91', ['scores']],
  ['2', ['track ids']],
  ['700', ['track ids']],
  ['0.91 1', ['scores', 'track ids']],
  ['0.91 12', ['scores', 'track ids']],
])('a box followed by %s is the box', async (rest, extras) => {
  const dataset = await loadRows(`${row.trim()} ${rest}\n`.repeat(10));
  expect([outline(dataset).train, Object.keys(dataset.unread)]).toEqual([[tenCats], extras]);
  expect(dataset.splits.train[0].objects[0]).not.toHaveProperty('segmentation');
  expect(report(dataset)).toContain(`read as boxes with ${extras.join(' and ')}`);
});

test.each(['0.1 0.3 2', '0.1 0.3 1 0 0 0', '0.1 0.3 2 nan nan 0'])(
  'a box followed by %s has a keypoint',
  async (rest) => {
    const dataset = await loadRows(`${row.trim()} ${rest}\n`.repeat(10));
    expect(outline(dataset).train).toEqual([tenCats]);
    expect(dataset.splits.train[0].objects[0].keypoints).toMatchObject([{ name: '0', x: 20, y: 30 }]);
  },
);

test.each(['0.91', '0.91 12'])('a polygon followed by %s is the polygon', async (rest) => {
  const dataset = await loadRows(`0 0.05 0.2 0.15 0.2 0.15 0.4 0.05 0.4 ${rest}`);
  expect([outline(dataset).train, report(dataset)]).toEqual([
    [cat],
    expect.stringMatching(/polygons with scores/),
  ]);
});

test('a score before the box is known where no box starts the rows', async () => {
  expect(outline(await loadRows('0 0.05 0.3 0.3 0.1 0.2\n'.repeat(10))).train[0]).toMatch(
    /: cat 50 20 70 40,/,
  );
});

test.each([
  ['a score first or last', '0 0.66 0.4 0.5 0.2 0.3\n'.repeat(10)],
  ['degrees or track ids', '0 0.5 0.5 0.4 0.2 90\n0 0.5 0.5 0.4 0.2 45\n'.repeat(5)],
  ['a few radians or scores', '0 0.5 0.5 0.4 0.2 0.785\n0 0.5 0.5 0.4 0.2 0.3'],
  ['many radians', '0 0.5 0.5 0.4 0.2 0.785\n0 0.5 0.5 0.4 0.2 0\n'.repeat(5)],
])('an extra column that the rows do not explain is refused: %s', async (_, rows) => {
  await expect(loadRows(rows)).rejects.toThrow(/a score or a track id, before or after it, or with an angle/);
});

test("a triangle that ends on the image's edge is one among boxes, and unclear alone", async () => {
  const triangle = '0 0.5 0.4 0.3 0.7 0.6 1';
  expect(outline(await loadRows(row + triangle)).train).toEqual([`${cat}, cat 60 40 120 100`]);
  await expect(loadRows(triangle)).rejects.toThrow(/triangles, or boxes that end in a score and a track id/);
});

test("det's own drawing is no background, though it may be labelled", async () => {
  const drawn = sealed(photo, 'a.jpg');
  const dataset = await loadFiles({ 'data.yaml': names, 'a.jpg': drawn, 'a.txt': row, 'sheet.jpg': drawn });
  expect(outline(dataset)).toEqual({ train: ['a.jpg: cat 10 20 30 40'] });
  expect(report(dataset)).toMatch(/^[^\n]*1 image that det drew left out \(sheet\.jpg\)$/);
});

test('rows that may be keypoints or polygons are refused until the settings say which', async () => {
  const rows = '0 0.25 0.35 0.3 0.5 0.15 0.2 0.35 0.3 0.2 0.55';
  await expect(loadRows(rows)).rejects.toThrow(/line 1: .*polygons, or boxes with keypoints/);
  expect(outline(await loadRows(rows, `${names}task: segment`)).train).toEqual([
    'images-1.jpg: cat 30 20 70 55',
  ]);
});

test('a set of keypoints is told from a set of turned boxes, wherever they lie', () => {
  const fraction = (min: number, max: number) =>
    fc.integer({ min: 1000 * min, max: 1000 * max }).map((n) => n / 1000);
  const object = fc.tuple(
    fraction(0.3, 0.8),
    fraction(0.2, 0.8),
    fraction(0.02, 0.1),
    fraction(0.02, 0.1),
    fraction(0, 3),
  );
  const isTold = fc.property(fc.array(object, { minLength: 10, maxLength: 30 }), (objects) => {
    const corners = ([x, y, across, down, angle]: number[], turn = angle) =>
      turnPoints(
        [x, y],
        [
          [-across, -down],
          [across, -down],
          [across, down],
          [-across, down],
        ],
        60 * turn,
      );
    const shapesOf = (rows: number[][]) => {
      const values = rows.map((numbers) => Float64Array.from(numbers));
      return new Set(values.map(classifyRows(values)).map((kind) => kind.shape ?? kind));
    };
    expect(shapesOf(objects.map((one) => corners(one)))).toEqual(new Set(['polygon']));
    const posed = objects.map((one) => [one[0], one[1], 2 * one[2], 2 * one[3], ...corners(one, 0)]);
    expect(shapesOf(posed)).toEqual(new Set(['box']));
  });
  fc.assert(isTold, { seed: 1, numRuns: 300 });
});
