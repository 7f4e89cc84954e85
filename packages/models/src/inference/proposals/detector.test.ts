// A two-stage detector's regions and default threshold, as its users reach them.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Random, selectiveSearch } from '@det/core';
import { expect, onTestFinished, test } from 'vitest';
import { createDetector } from '../../import/create.ts';
import { loadDetector } from '../../import/load.ts';

const random = new Random(0);
const [width, height] = [192, 128];
const image = { width, height, data: new Uint8Array(3 * width * height).map(() => 256 * random.next()) };
const everything = { threshold: 0, nms: 1 };

const create = (name, config) =>
  createDetector(name, {
    classes: ['cat'],
    size: 96,
    weights: 'none',
    config: { stemChannels: 4, ...config },
  });

/** With its box layer at 0, a detector reports the very regions that it judged. */
async function createUnrefined(name, config) {
  const detector = await create(name, { headWidth: 16, proposals: 5, ...config });
  const deltas = detector.network.variables().get('head.deltas.weight');
  await deltas.set(new Float32Array(deltas.size));
  return detector;
}

const asSet = (rows: number[][]) => rows.map((row) => row.map((value) => value.toFixed(1)).join()).sort();
const listed = (values) =>
  asSet(Array.from({ length: values.length / 4 }, (_, at) => [...values.slice(4 * at, 4 * at + 4)]));
const found = ({ detections }) => asSet(detections.map(({ box }) => [box.x1, box.y1, box.x2, box.y2]));

test("Fast R-CNN judges Selective Search's best regions, or the caller's in either form", async () => {
  const detector = await createUnrefined('fast-rcnn-resnet18', {});
  const searched = await selectiveSearch(image, { count: 5 });
  expect(searched).toHaveLength(20);
  expect(await detector.propose(image)).toEqual(searched);
  expect(found(await detector.detect(image, everything))).toEqual(listed(searched));

  const boxes = [1, 2, 3, 4, 5, 6].map((at) => ({ x1: 20 * at, y1: at, x2: 20 * at + 30, y2: 100 }));
  const flat = Float32Array.from(boxes.flatMap(Object.values));
  for (const proposals of [boxes, flat]) {
    expect(found(await detector.detect(image, { ...everything, proposals }))).toEqual(
      listed(flat.slice(0, 20)),
    );
  }
  expect(found(await detector.detect(image, { ...everything, proposals: [] }))).toEqual([]);
  await expect(detector.detect(image, { proposals: flat.slice(1) })).rejects.toThrow(/four finite numbers/);
  await expect(detector.detect([image], { proposals: flat })).rejects.toThrow(/belong to one image/);
});

test("Faster R-CNN proposes the regions that it judges, in the image's pixels, and takes no others", async () => {
  const detector = await createUnrefined('faster-rcnn-resnet18', { rpnWidth: 8 });
  const proposals = await detector.propose(image);
  expect(proposals).toHaveLength(20);
  expect(found(await detector.detect(image, everything))).toEqual(listed(proposals));
  await expect(detector.detect(image, { proposals })).rejects.toThrow(/takes no proposals/);
});

test('a one-stage detector proposes nothing', async () => {
  const detector = await create('centernet-resnet18', { channels: 16 });
  await expect(detector.propose(image)).rejects.toThrow(/has one stage/);
});

test("a checkpoint keeps the threshold, which is `detect`'s default", async () => {
  const folder = await mkdtemp(join(tmpdir(), 'det-threshold-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  const detector = await createUnrefined('faster-rcnn-resnet18', { rpnWidth: 8 });
  expect(detector.threshold).toBe(0.5);
  const { detections } = await detector.detect(image, everything);
  detector.threshold = (detections[1].score + detections[2].score) / 2;
  await detector.save(join(folder, 'm.safetensors'));
  const loaded = await loadDetector(join(folder, 'm.safetensors'));
  expect(loaded.threshold).toBe(detector.threshold);
  expect((await loaded.detect(image, { nms: 1 })).detections).toEqual(detections.slice(0, 2));
  expect((await loaded.detect(image, everything)).detections).toEqual(detections);
});
