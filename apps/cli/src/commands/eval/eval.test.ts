import { readFileSync, writeFileSync } from 'node:fs';
import type { Detector } from '@det/models';
import { type Dataset, evaluate, generateScenes, loadDataset, selectSplit } from '@det/train';
import { beforeAll, expect, test } from 'vitest';
import { expectFailure, smallModel, workspace } from '../../fixtures/det.ts';

const { det, path } = workspace();
let data: Dataset;
let model: Detector;

beforeAll(async () => {
  await generateScenes(path('scenes'), { size: 64, train: 10, val: 0, test: 0 });
  data = await loadDataset(path('scenes'));
  model = await smallModel(['disc', 'box', 'triangle']);
  await model.save(path('m.safetensors'));
  // Exact boxes for the circles, and boxes of IoU 0.625 for the squares. No triangle is found.
  const results = selectSplit(data, 'all').flatMap(({ id, objects }) =>
    objects
      .filter(({ classId }) => classId < 2)
      .map(({ classId, box: { x1, y1, x2, y2 } }) => ({
        image_id: id,
        category_id: classId,
        bbox: [x1, y1, (x2 - x1) * [1, 0.625][classId], y2 - y1],
        score: [0.9, 0.01][classId],
      })),
  );
  writeFileSync(path('results.json'), JSON.stringify(results));
});

test('--detections scores all of a data set that has no split of its own', async () => {
  const { stdout, stderr } = await det('eval --data scenes --detections results.json');
  expect(stderr).toMatch(/^warning: /);
  expect(stdout).toMatch(/^Split all, 10 images, metric coco\n\nclass +objects +AP +AP50 +AP75/);
  expect(stdout).toMatch(/^circle +\d+ +1\.000 +1\.000 +1\.000/m);
  expect(stdout).toMatch(/^square +\d+ +0\.300 +1\.000 +0\.000/m);
  expect(stdout).toMatch(/^all classes +\d+ +0\.433 +0\.667 +0\.333/m);
  expect(stdout).toMatch(/\n\nAP 0\.433 \((0\.\d\d to 0\.\d\d|too few photos to tell)\)\n$/);
});

test.each([
  ['--metric voc', [1, 1, 0]],
  ['--metric voc --iou 0.9', [1, 0, 0]],
  ['--threshold 0.5', [1, 0, 0]],
])('--detections with %s', async (flags, wanted) => {
  const { stdout } = await det(`eval --data scenes --detections results.json --json ${flags}`);
  expect(JSON.parse(stdout).classes.map(({ ap }) => ap)).toEqual(wanted.map((ap) => expect.closeTo(ap, 9)));
});

test('--model needs --rename for classes that are spelt otherwise', async () => {
  const args = 'eval --data scenes --model m.safetensors --split train --json';
  expectFailure(await det(args), /circle, square.*disc, box.*--rename/);
  const { stdout } = await det(`${args} --rename disc=circle --rename box=square --threshold 0 --nms 0.9`);
  const rename = { disc: 'circle', box: 'square' };
  const metrics = await evaluate(model, data, { split: 'train', rename, threshold: 0, nms: 0.9 });
  expect(metrics.box.ap).toBeGreaterThan(0);
  expect(metrics.interval[1]).toBeGreaterThan(metrics.box.ap);
  expect(JSON.parse(stdout)).toEqual(metrics);
});

const renamed =
  'eval --data scenes --model m.safetensors --split train --json --rename disc=circle --rename box=square';
const options = { split: 'train', rename: { disc: 'circle', box: 'square' }, threshold: 0 };

test('--tile and --overlap reach the detector', async () => {
  const metrics = await evaluate(model, data, { ...options, tile: 40, overlap: 0.5 });
  expect(JSON.parse((await det(`${renamed} --threshold 0 --tile 40 --overlap 0.5`)).stdout)).toEqual(metrics);
  expect(metrics).not.toEqual(await evaluate(model, data, { ...options, tile: 40 }));
  expectFailure(await det('eval --data scenes --detections results.json --tile'), /--detections.*--tile/);
});

test('--scales, --flip and --vote reach the detector', async () => {
  const asked = { scales: [1, 1.5], flip: true, vote: true };
  const metrics = await evaluate(model, data, { ...options, ...asked });
  expect(JSON.parse((await det(`${renamed} --threshold 0 --scales 1,1.5 --flip --vote`)).stdout)).toEqual(
    metrics,
  );
  for (const name of Object.keys(asked))
    expect(await evaluate(model, data, { ...options, ...asked, [name]: undefined })).not.toEqual(metrics);
});

test('--out writes a report, and leaves a page that is not its own', async () => {
  const args = 'eval --data scenes --detections results.json --json --out';
  const { stdout } = await det(`${args} new/scored`);
  const page = readFileSync(path('new/scored/report.html'), 'utf8');
  expect(page).toContain('results.json on scenes');
  expect(page).toContain(JSON.parse(stdout).box.ap50.toFixed(3));
  writeFileSync(path('report.html'), 'mine');
  expectFailure(await det(`${args} .`), /not written by det/);
});

test('it needs something to score', async () => {
  expectFailure(await det('eval --data scenes'), /--model.*--detections/);
});

test('--save-detections writes a file that scores the same', async () => {
  const data = 'eval --data scenes --split train --json';
  const args = `${data} --model m.safetensors --rename disc=circle --rename box=square --threshold 0 --save-detections saved.json`;
  const { box } = JSON.parse((await det(args)).stdout);
  expect(box.ar100).toBeGreaterThan(0);
  expect(JSON.parse((await det(`${data} --detections saved.json`)).stdout).box.ar100).toBe(box.ar100);
});

test("the model's classes that the data set lacks are named", async () => {
  await (await smallModel([...data.classes, 'star', 'unused 4'])).save(path('more.safetensors'));
  const { code, stderr } = await det('eval --data scenes --model more.safetensors');
  expect([code, stderr]).toEqual([
    0,
    expect.stringMatching(/^Device: .*^warning: The data set lacks the model's star\. [^\n]*--rename/ms),
  ]);
});
