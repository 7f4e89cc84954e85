import { readFileSync } from 'node:fs';
import { generateScenes, loadDataset, selectSplit, writeDataset } from '@det/train';
import { beforeAll, expect, test } from 'vitest';
import { expectFailure, jsonLines, narrow, workspace } from '../../fixtures/det.ts';

const { det, path } = workspace();
const config = JSON.stringify({ ...narrow, keypointChannels: 8, keypointDepth: 1, keypointRegions: 2 });
const model = `--model keypoint-rcnn-resnet18-fpn --size 64 --weights none --config ${config} --epochs 1 --batch 2`;
const layout = { names: ['start', 'end'], skeleton: [[0, 1]] };

beforeAll(async () => {
  await generateScenes(path('scenes'), { size: 64, train: 2, val: 2, test: 2 });
  const data = await loadDataset(path('scenes'));
  for (const object of selectSplit(data, 'all').flatMap(({ objects }) => objects)) {
    const { x1, y1, x2, y2 } = object.box;
    object.keypoints = [
      { name: 'start', x: x1, y: y1, visibility: 2 },
      { name: 'end', x: x2, y: y2, visibility: 1 },
    ];
  }
  await writeDataset({ ...data, keypoints: layout }, path('corners'), { format: 'yolo' });
});

test("a run learns and scores the data set's points, and says that it does not mirror them", async () => {
  const { code, stdout, stderr } = await det(`train --data corners ${model} --out run --json`);
  expect([code, stderr]).toEqual([0, expect.stringContaining('Training images are not mirrored')]);
  const { best } = jsonLines(stdout).at(-1);
  expect(best.losses.keypoint).toBeGreaterThan(0);
  expect(best.keypoints).toMatchObject({ ap: expect.any(Number), ar50: expect.any(Number) });
  expect(readFileSync(path('run/report.html'), 'utf8')).toContain('Keypoint AP');

  await det('detect corners/images/val --model run/best.safetensors --threshold 0 --labels labels');
  const [category] = JSON.parse(readFileSync(path('labels/annotations/instances.json'), 'utf8')).categories;
  expect(category).toMatchObject({ keypoints: layout.names, skeleton: [[1, 2]] });
});

test('data without points is refused before training', async () => {
  expectFailure(
    await det(`train --data scenes ${model} --out none`),
    /learns keypoints, but no training object has one/,
  );
});
