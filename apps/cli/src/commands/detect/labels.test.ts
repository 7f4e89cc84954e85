import { appendFileSync, readFileSync } from 'node:fs';
import { maskArea, rasterise } from '@det/core';
import { createDetector } from '@det/models';
import { generateScenes, loadDataset, selectSplit } from '@det/train';
import { beforeAll, expect, test } from 'vitest';
import { expectFailure, jsonLines, narrow, workspace } from '../../fixtures/det.ts';

const { det, path } = workspace();
const photos = 'scenes/images/train';
const detect = `detect ${photos} --model m.safetensors --threshold 0 --max-detections 3 --json`;

beforeAll(async () => {
  await generateScenes(path('scenes'), { size: 64, train: 2, val: 0, test: 0 });
  const config = { ...narrow, stemChannels: 4, maskChannels: 8, maskDepth: 1 };
  const model = await createDetector('mask-rcnn-resnet18-fpn', {
    classes: ['cat', 'dog'],
    size: 64,
    weights: 'none',
    config,
  });
  // So that no mask is empty.
  await model.network
    .variables()
    .get('maskHead.predictor.bias')
    .set(Float32Array.of(0, 5, 5));
  await model.save(path('m.safetensors'));
});

test('--labels writes the detections and their masks as a data set, and never over corrected ones', async () => {
  const { code, stdout } = await det(`${detect} --labels labels`);
  expect(code).toBe(0);
  const results = jsonLines(stdout);
  const data = await loadDataset(path('labels'), { images: path(photos) });
  expect(data.classes).toEqual(['cat', 'dog']);
  const samples = selectSplit(data, 'all');
  expect(samples).toHaveLength(2);
  for (const { source, detections } of results) {
    const sample = samples.find(({ file }) => file === path(source));
    expect(detections.filter(({ mask }) => maskArea(mask) > 0)).toHaveLength(3);
    expect(
      sample.objects.map(({ classId, box, segmentation }) => [
        classId,
        Object.values(box),
        rasterise(segmentation, sample),
      ]),
    ).toEqual(
      detections.map(({ classId, box, mask }) => [
        classId,
        Object.values(box).map((value) => expect.closeTo(value, 1)),
        mask,
      ]),
    );
  }

  const [{ labelFile }] = samples;
  appendFileSync(labelFile, '\n');
  const before = readFileSync(labelFile);
  expectFailure(await det(`${detect} --labels labels`), /labels.* has been edited/);
  expect(readFileSync(labelFile)).toEqual(before);
});

test('pre-labels are not cut at the usual limit', async () => {
  const config = { stemChannels: 4, channels: 8, depth: 1 };
  const dense = await createDetector('retinanet-resnet18-fpn', {
    classes: ['cat'],
    size: 64,
    weights: 'none',
    config,
  });
  await dense.save(path('dense.safetensors'));
  await det(`detect ${photos} --model dense.safetensors --threshold 0 --nms 1 --labels crowd`);
  const [sample] = selectSplit(await loadDataset(path('crowd'), { images: path(photos) }), 'all');
  expect(sample.objects.length).toBeGreaterThan(300);
});
