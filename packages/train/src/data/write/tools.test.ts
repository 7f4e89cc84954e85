// What det writes for labelling tools. The expected fields are those of each tool's documentation and importer.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { maskBox, maskFromPixels, Random, rasterise } from '@det/core';
import { expect, test } from 'vitest';
import { selectSplit } from '../dataset.ts';
import { outline, photo, writeFolder } from '../fixtures/scratch-dataset.ts';
import { loadDataset } from '../load.ts';
import { writeDetections } from './detections.ts';
import { writeDataset } from './write.ts';

const size = { width: 200, height: 100 };
const box = { x1: 10, y1: 20, x2: 30, y2: 60 };
const classes = ['"><script>', '../x', '=1+1'];

async function prelabel(format, found: object[] = [{ classId: 0, box, score: 0.875 }]) {
  const root = await writeFolder({ 'my photos/a&b #1.jpg': photo, 'my photos/day 2/c.jpg': photo });
  const results = [
    { source: join(root, 'my photos/a&b #1.jpg'), ...size, detections: found },
    { source: join(root, 'my photos/day 2/c.jpg'), ...size, detections: [] },
  ];
  const losses = await writeDetections(results, classes, join(root, 'out'), { format });
  return { root, losses, read: (name: string) => readFileSync(join(root, 'out', name), 'utf8') };
}

test("Label Studio's tasks hold predictions, which become labels only once they are accepted", async () => {
  const { root, read } = await prelabel('label-studio');
  const region = {
    ...{ id: '0-0', type: 'rectanglelabels', from_name: 'label', to_name: 'image', score: 0.875 },
    ...{ original_width: 200, original_height: 100, image_rotation: 0 },
    value: { x: 5, y: 20, width: 10, height: 40, rotation: 0, rectanglelabels: [classes[0]] },
  };
  const tasks = JSON.parse(read('tasks.json'));
  expect(tasks).toEqual([
    {
      data: { image: '/data/local-files/?d=my%20photos/a%26b%20%231.jpg' },
      predictions: [{ model_version: 'det', score: 0.875, result: [region] }],
    },
    {
      data: { image: '/data/local-files/?d=my%20photos/day%202/c.jpg' },
      predictions: [{ model_version: 'det', score: 0, result: [] }],
    },
  ]);
  expect(read('labeling-config.xml')).toMatch(
    /<Image name="image" value="\$image".*<RectangleLabels name="label" toName="image">\s*<Label value="&#34;&#62;&#60;script&#62;"/s,
  );
  await expect(loadDataset(root)).rejects.toThrow('has no annotation');
  const accepted = tasks.map((task) => ({ ...task, annotations: task.predictions }));
  writeFileSync(join(root, 'out/tasks.json'), JSON.stringify(accepted));
  expect(outline(await loadDataset(root)).train).toEqual(['a&b #1.jpg: "><script> 10 20 30 60', 'c.jpg:']);
});

test("CVAT's shapes have their scores as an attribute, which its labels declare", async () => {
  const data = new Uint8Array(200 * 100);
  for (const at of [1003, 1004, 1204, 1205]) data[at] = 1;
  const mask = maskFromPixels({ data, ...size });
  const { read } = await prelabel('cvat', [
    { classId: 2, box, score: 0.875 },
    { classId: 1, box: maskBox(mask), score: 0.5, mask },
  ]);
  expect(read('annotations.xml')).toContain(`  <image id="0" name="a&#38;b #1.jpg" width="200" height="100">
    <box label="=1+1" source="auto" occluded="0" xtl="10" ytl="20" xbr="30" ybr="60" z_order="0"><attribute name="score">0.875</attribute></box>
    <mask label="../x" source="auto" occluded="0" rle="0, 2, 2, 2" left="3" top="5" width="3" height="2" z_order="0"><attribute name="score">0.500</attribute></mask>
  </image>
  <image id="1" name="day 2/c.jpg" width="200" height="100">`);
  const score = {
    name: 'score',
    input_type: 'number',
    values: ['0', '1', '0.001'],
    default_value: '1',
    mutable: false,
  };
  expect(JSON.parse(read('labels.json'))).toEqual(
    classes.map((name) => ({ name, type: 'any', attributes: [score] })),
  );
});

test('COCO keeps the scores, and the formats that cannot say so', async () => {
  const { read, losses } = await prelabel('coco');
  expect([JSON.parse(read('annotations/instances.json')).annotations[0].score, losses]).toEqual([0.875, []]);
  for (const format of ['voc', 'yolo'])
    expect((await prelabel(format)).losses).toContainEqual(expect.stringMatching(/no scores.*\(1 object\)/));
});

test.each(['cvat', 'label-studio'] as const)(
  '%s gives back splits, names, boxes and masks',
  async (format) => {
    const random = new Random(1);
    const speckled = (density: number) =>
      maskFromPixels({ data: new Uint8Array(200 * 100).map(() => Number(random.next() < density)), ...size });
    const outlines = [
      undefined,
      speckled(0.001),
      speckled(0.5),
      speckled(1),
      [[10, 20, 30, 20, 30, 60]],
      [
        [1, 1, 9, 1, 9, 9],
        [50, 50, 70, 50, 70, 70],
      ],
    ];
    const objects = outlines.map((segmentation, at) => ({
      ...{ classId: at % 3, crowd: false, difficult: false, area: 1, segmentation },
      box: segmentation
        ? maskBox(segmentation.length === 2 ? rasterise(segmentation, size) : segmentation)
        : box,
    }));
    const root = await writeFolder({ 'train/a.jpg': photo, 'val/b.jpg': photo });
    const sample = (file: string) => ({ id: file, file: join(root, file), ...size, objects });
    const written = { classes, splits: { train: [sample('train/a.jpg')], val: [sample('val/b.jpg')] } };
    expect(await writeDataset(written, join(root, 'out'), { format })).toEqual([]);
    const read = await loadDataset(join(root, 'out'));
    expect([outline(read), read.problems]).toEqual([outline(written), []]);
    const masks = (list) => list.map(({ segmentation }) => segmentation && rasterise(segmentation, size));
    expect(masks(selectSplit(read, 'val')[0].objects)).toEqual(masks(objects));
  },
);
