import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { cocoKeypoints } from '@det/models';
import sharp from 'sharp';
import { describe, expect, test } from 'vitest';
import { selectSplit } from './dataset.ts';
import {
  cocoJson,
  cvatBox,
  cvatImage,
  cvatXml,
  labelmeJson,
  loadFiles,
  outline,
  photo,
  report,
  writeFolder,
} from './fixtures/scratch-dataset.ts';
import { loadDataset } from './load.ts';
import { selectClasses } from './select-classes.ts';
import { describeDataset } from './statistics.ts';
import { writeDetections } from './write/detections.ts';
import { writeDataset } from './write/write.ts';

const names = ['nose', 'left_ear', 'right_ear'];
const layout = {
  names,
  skeleton: [
    [0, 1],
    [0, 2],
  ],
  mirror: [0, 2, 1],
};
const catPoints = 'nose 20 30 2, right_ear 28 22 1';

/** Each object's points as text. */
const pointsOf = (dataset) =>
  selectSplit(dataset, 'all').flatMap(({ objects }) =>
    objects.map(({ keypoints = [] }) =>
      keypoints
        .map(({ name, x, y, visibility }) => [name, +x.toFixed(4), +y.toFixed(4), visibility].join(' '))
        .join(', '),
    ),
  );

const cat = {
  id: 7,
  image_id: 1,
  category_id: 1,
  bbox: [10, 20, 20, 20],
  keypoints: [20, 30, 2, 0, 0, 0, 28, 22, 1],
};
const catCategory = {
  id: 1,
  name: 'cat',
  keypoints: names,
  skeleton: [
    [1, 2],
    [1, 3],
  ],
};
const coco = (annotation = {}, category = {}) => ({
  'a.jpg': photo,
  'a.json': cocoJson({
    annotations: [{ ...cat, ...annotation }],
    categories: [{ ...catCategory, ...category }],
  }),
});
const yolo = (points: string, yaml: string) => ({
  'a.jpg': photo,
  'a.txt': points.replace(/^/gm, '0 0.1 0.3 0.1 0.2 '),
  'data.yaml': `names: [cat]\n${yaml}`,
});
const yoloCat = yolo(
  '0.1 0.3 2 0 0 0 0.14 0.22 1',
  `kpt_shape: [3, 3]\nkpt_names:\n  0: [${names}]\nskeleton: [[1, 2], [1, 3]]`,
);

const svg = [
  ...[
    [5, 6],
    [5, 7],
  ].map(([from, to]) => `<line data-type="edge" data-node-from="${from}" data-node-to="${to}"></line>`),
  ...names.map((name, at) => `<circle data-node-id="${at + 5}" data-label-name="${name}"></circle>`),
].join('');
const cvatMeta = `<meta><task><labels><label><name>cat</name></label><label><name>face</name><svg>${svg.replaceAll('<', '&lt;')}</svg></label>${names
  .map((name) => `<label><name>${name}</name><parent>face</parent></label>`)
  .join('')}</labels></task></meta>`;
const skeleton = (attributes: string, nose = 'label="nose" points="20,30"') =>
  `<skeleton ${attributes}>\n<points ${nose}/><points label="left_ear" outside="1" points="5,5"/><points label="right_ear" occluded="1" points="28,22"/></skeleton>`;
const cvat = (...children: string[]) => ({ 'a.jpg': photo, 'a.xml': cvatXml(cvatMeta, ...children) });
const cvatCat = cvat(cvatImage(skeleton('label="face" group_id="4"') + cvatBox('cat', 'group_id="4"')));

const point = (label: string, x: number, y: number, fields = {}) => ({
  label,
  shape_type: 'point',
  points: [[x, y]],
  ...fields,
});
const labelme = (...shapes: object[]) => ({ 'a.jpg': photo, 'a.json': labelmeJson(shapes) });

describe.each(Object.entries({ coco: coco(), yolo: yoloCat, cvat: cvatCat }))('%s', (format, files) => {
  test('gives names, skeleton, twins and visibility, in the upright image', async () => {
    const turned = await sharp(photo).rotate(90).withMetadata({ orientation: 8 }).toBuffer();
    for (const image of [photo, turned]) {
      const dataset = await loadFiles({ ...files, 'a.jpg': image });
      expect([dataset.classes, dataset.keypoints, pointsOf(dataset)]).toEqual([['cat'], layout, [catPoints]]);
      expect([outline(dataset).train, report(dataset), dataset.unread]).toEqual([
        ['a.jpg: cat 10 20 30 40'],
        '',
        {},
      ]);
    }
  });

  test('is written as it was read', async () => {
    const dataset = await loadFiles(coco());
    const [sample] = dataset.splits.train;
    sample.objects.push({ ...sample.objects[0], keypoints: undefined });
    const out = join(await writeFolder({}), 'out');
    expect(await writeDataset(dataset, out, { format })).toEqual([]);
    const read = await loadDataset(out);
    expect([read.classes, read.keypoints, pointsOf(read), outline(read)]).toEqual([
      ['cat'],
      layout,
      [catPoints, ''],
      outline(dataset),
    ]);
  });

  test("keeps a model's sure points, under any name", async () => {
    const root = await writeFolder({ 'a.jpg': photo });
    const odd = { names: ['<b>"&', '007', 'no'], skeleton: [[1, 2]] };
    const keypoints = odd.names.map((name, at) => ({ name, x: 20 + at, y: 30, score: at === 1 ? 0.2 : 0.9 }));
    const detections = [{ classId: 0, box: { x1: 10, y1: 20, x2: 30, y2: 40 }, keypoints }];
    const results = [{ source: join(root, 'a.jpg'), width: 200, height: 100, detections }];
    await writeDetections(results, { classes: ['cat'], keypoints: odd }, join(root, 'out'), {
      format,
      copyImages: true,
    });
    const read = await loadDataset(join(root, 'out'));
    expect([read.keypoints, pointsOf(read)]).toEqual([odd, ['<b>"& 20 30 2, no 22 30 2']]);
  });
});

test.each([
  [coco({ keypoints: [20, 30, 2] }), /a\.json: annotation 7 has 1 keypoint, but its category has 3/],
  [coco({ keypoints: [20, 30, 2, 1] }, { keypoints: [] }), /annotation 7 has 4 keypoint values/],
  [coco({ keypoints: ['20,5', 30, 2] }), /annotation 7 has a keypoint value that is not a number/],
  [
    yolo('0.1 0.3 2 0 0 0\n0.1 0.3 2', 'kpt_shape: [2, 3]'),
    /a\.txt: line 2: the row has 1 keypoint, but "kpt_shape" .* 2 of 3/,
  ],
  [yolo('0.1 0.3 2 0.1 0.3 2', 'kpt_shape: [2, 2]'), /a\.txt: line 1: the row has 3 keypoints/],
  [yolo('0.1 0.3 2 0 0 0\n0.1 0.3 2', ''), /a\.txt: line 2: .* but 1 other row has 2/],
  [
    yolo('0.1 0.3 2\n0.1 0.3 2 0 0 0\n0.1 0.3 2 0 0 0', ''),
    /a\.txt: line 1: the row has 1 keypoint, but 2 other rows have 2 of 3/,
  ],
  [yolo('0.1 0.3 2', 'kpt_shape: 1'), /data\.yaml: "kpt_shape" is not/],
  [
    cvat(cvatImage(skeleton('label="face"', 'label="tail" points="1,2"'))),
    /a\.xml: line 5: .*"tail" that its label does not list/,
  ],
  [
    cvat(cvatImage(skeleton('label="face"', 'label="nose" points="1,2;3,4"'))),
    /a\.xml: line 5: .*found 2 keypoints/,
  ],
])('wrong points are refused with their place: %#', async (files, message) => {
  await expect(loadFiles(files)).rejects.toThrow(message);
});

test.each([
  [yolo('20 30 2', 'kpt_shape: [1, 3]'), /outside/],
  [labelme({ group_id: 1 }, ...[1, 2].map((x) => point('nose', x, 2, { group_id: 1 }))), /more than once/],
])('points that cannot be used are reported, and leave the box: %#', async (files, message) => {
  const dataset = await loadFiles(files);
  expect(dataset.splits.train[0].objects).toHaveLength(1);
  expect(report(dataset)).toMatch(message);
});

test('COCO: a skeleton from 0, points in lists, no names and no box', async () => {
  expect((await loadFiles(coco({}, { skeleton: layout.skeleton }))).keypoints).toEqual(layout);
  const dataset = await loadFiles(
    coco(
      {
        bbox: [],
        keypoints: [
          [4, 30, 2],
          [104, 50, 2],
        ],
      },
      { keypoints: undefined },
    ),
  );
  expect([dataset.keypoints, outline(dataset).train]).toEqual([
    { names: ['0', '1'], skeleton: [] },
    ['a.jpg: cat 0 20 114 60'],
  ]);
  expect(report(dataset)).toMatch(/^[^\n]*1 object has keypoints but no box[^\n]*$/);
});

test('YOLO: two values a point, scores after them, and people without names', async () => {
  const flat = await loadFiles(yolo('0.1 0.3 0 0 -1 -1 0.9', 'kpt_shape: [3, 2]\nflip_idx: [1, 0, 2]'));
  expect([pointsOf(flat), flat.keypoints.mirror, flat.unread]).toEqual([
    ['0 20 30 2'],
    [1, 0, 2],
    { scores: 1 },
  ]);
  const people = yolo('0.1 0.3 2 '.repeat(17), `kpt_shape: [17, 3]\nflip_idx: [${cocoKeypoints.mirror}]`);
  expect((await loadFiles(people)).keypoints).toEqual(cocoKeypoints);
});

test.each([
  ['flip_idx: [1, 2, 0]', undefined, /does not give each/],
  ['flip_idx: [0, 1, 2]', undefined, /^$/],
  ['flip_idx: [0, 1, 2]\nkpt_names: [nose, back, tail]', [0, 1, 2], /^$/],
  [`flip_idx: [0, 1, 2]\nkpt_names: [${names}]`, [0, 2, 1], /swaps no keypoints/],
  ['kpt_names: {cat: [a, b]}', undefined, /2 names for 3 keypoints/],
])('YOLO: the twins from %j', async (yaml, mirror, problem) => {
  const dataset = await loadFiles(yolo('0.1 0.3 2 0 0 0 0 0 0', `kpt_shape: [3, 3]\n${yaml}`));
  expect([dataset.keypoints.mirror, report(dataset)]).toEqual([mirror, expect.stringMatching(problem)]);
});

test('CVAT: a skeleton without a box is an object, in a track too', async () => {
  const gone = '<skeleton frame="1"><points label="nose" outside="1" points="1,1"/></skeleton>';
  const files = cvat(`<track id="0" label="face">${skeleton('frame="0"')}${gone}</track>`);
  const dataset = await loadFiles({
    'a.xml': files['a.xml'],
    'frame_000000.jpg': photo,
    'frame_000001.jpg': photo,
  });
  expect(outline(dataset).train).toEqual(['frame_000000.jpg: face 12 14 36 38', 'frame_000001.jpg:']);
  expect(pointsOf(dataset)).toEqual([catPoints]);
});

test('LabelMe: a point goes to its group, or else to the box around it', async () => {
  const dataset = await loadFiles(
    labelme(
      point('right_ear', 150, 50, { group_id: 0, flags: { occluded: true } }),
      { group_id: 0 },
      {
        label: 'dog',
        points: [
          [100, 0],
          [200, 100],
        ],
      },
      point('left_ear', 95, 60),
      point('nose', 50, 50),
    ),
  );
  expect(pointsOf(dataset)).toEqual(['right_ear 150 50 1', 'left_ear 95 60 2']);
  expect([dataset.classes, dataset.keypoints]).toEqual([
    ['cat', 'dog'],
    { names: names.slice(1), skeleton: [], mirror: [1, 0] },
  ]);
  expect(report(dataset)).toMatch(/^a\.json: shape 5: the point "nose" .* dropped$/);
});

test('data sets join their points by name, and chosen classes keep their own', async () => {
  const bird = coco(
    { keypoints: [1, 2, 2, 3, 4, 2] },
    { name: 'bird', keypoints: ['tail', 'nose'], skeleton: [[1, 2]] },
  );
  const joined = await loadDataset([await writeFolder(coco()), await writeFolder(bird)]);
  expect(joined.keypoints).toEqual({ names: [...names, 'tail'], skeleton: [...layout.skeleton, [3, 0]] });
  expect(pointsOf(joined)).toEqual([catPoints, 'tail 1 2 2, nose 3 4 2']);
  expect(report(joined)).toContain('it has no keypoint "tail"');
  expect(selectClasses(joined, ['cat']).keypoints).toEqual(layout);
  expect(describeDataset(joined).keypoints[2]).toEqual({
    name: 'right_ear',
    twin: null,
    visible: 0,
    hidden: 1,
  });
});

test('what a format cannot hold of the points is reported', async () => {
  const outside = { keypoints: [20, 30, 2, 0, 0, 0, 210, 22, 1], segmentation: [[10, 20, 30, 20, 30, 40]] };
  const dataset = await loadFiles(coco(outside, { flip_idx: [1, 0, 2] }));
  expect(report(dataset)).toMatch(/annotation 7: the keypoint "right_ear" lies outside/);
  const root = await writeFolder({});
  const write = async (name: string, options) =>
    (await writeDataset(dataset, join(root, name), options)).join('\n');
  expect(await write('a', { format: 'yolo' })).toMatch(/masks are dropped.*\n.*lose their label/);
  expect(await write('b', { format: 'voc' })).toMatch(/no keypoints in the voc format.*1 object/);
  expect(await write('c', { format: 'cvat' })).toMatch(/no "flip_idx"/);
  expect(await write('d', { format: 'coco' })).toBe('');
  expect((await loadDataset(join(root, 'd'))).keypoints.mirror).toEqual([1, 0, 2]);
  expect(await write('e', { format: 'yolo', keypoints: false })).toBe('');
  expect(await readFile(join(root, 'e/data.yaml'), 'utf8')).toContain('task: "segment"');
});
