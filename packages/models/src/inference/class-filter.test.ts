import { iouOf, Random } from '@det/core';
import { addon } from '@det/native';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { createDetector } from '../import/create.ts';
import { parseClassThresholds, thresholdsByClassId } from './class-filter.ts';
import type { Detection } from './detections.ts';

const classes = ['cat', 'dog', '=1+1'];
const random = new Random(1);
const image = { width: 64, height: 64, data: new Uint8Array(64 * 64 * 3).map(() => 256 * random.next()) };
const transformer = { channels: 16, heads: 2, hidden: 16, decoderLayers: 1, queries: 20 };

/** One model for each way of choosing candidates. Their first weights score the classes about alike. */
const configs = {
  'retinanet-resnet18-fpn': { stemChannels: 4, channels: 8, depth: 1 },
  'fcos-resnet18-fpn': { stemChannels: 4, channels: 8, depth: 1, groups: 2 },
  'ssd300-resnet18': { stemChannels: 4 },
  'yolov3-resnet18-tiny': { stemChannels: 4, channels: 64 },
  'yolov8-resnet18': { stemChannels: 4 },
  'gfl-resnet18-lite': { stemChannels: 4, channels: 8 },
  'centernet-resnet18': { stemChannels: 4, channels: 8 },
  'faster-rcnn-resnet18': { stemChannels: 4, rpnWidth: 8, headWidth: 16, proposals: 20 },
  'overfeat-resnet18': { stemChannels: 4, headWidth: 16, pyramid: [1] },
  'detr-resnet18': { stemChannels: 4, ...transformer, encoderLayers: 1 },
};

const open = (name: keyof typeof configs) =>
  createDetector(name, { classes, size: 64, weights: 'none', config: configs[name], threads: 1 });

function countPrograms(): () => number {
  const created = vi.spyOn(addon, 'createProgram');
  onTestFinished(() => created.mockRestore());
  return () => created.mock.calls.length;
}

/** A box that is decoded among another number of candidates may be rounded otherwise. */
const firstThree = (detections: Detection[]) =>
  detections.slice(0, 3).map(({ box, ...rest }) => ({
    ...rest,
    box: Object.fromEntries(Object.entries(box).map(([edge, value]) => [edge, expect.closeTo(value, 3)])),
  }));

describe.each(Object.keys(configs))('%s', (name) => {
  test('a filter gives what filtering all detections gives, and another filter compiles nothing', async () => {
    const detector = await open(name);
    const { detections: all } = await detector.detect(image, { threshold: 0, maxDetections: 2000 });
    const capped = { threshold: 0, maxDetections: 3 };
    await detector.detect(image, { ...capped, classes });
    const programs = countPrograms();
    for (const wanted of classes) {
      const { detections } = await detector.detect(image, { ...capped, classes: [wanted] });
      expect(detections).toEqual(firstThree(all.filter(({ label }) => label === wanted)));
    }
    const [{ label: first }, { score: above }] = all;
    const bar = (above + (all.find(({ score }) => score < above)?.score ?? 0)) / 2;
    const { detections } = await detector.detect(image, { ...capped, classThresholds: { [first]: bar } });
    expect(detections).toEqual(firstThree(all.filter(({ label, score }) => label !== first || score > bar)));
    expect(programs()).toBe(0);
  });
});

test('a network that ignores the filter gives the same result, and a class threshold may be the lower', async () => {
  const [detector, unaware] = [await open('retinanet-resnet18-fpn'), await open('retinanet-resnet18-fpn')];
  const predict = unaware.network.predict.bind(unaware.network);
  unaware.network.predict = (images, { classThresholds, ...options }) => predict(images, options);
  const options = { threshold: 1, classThresholds: { dog: 0 }, maxDetections: 20 };
  const expected = await detector.detect(image, options);
  expect(expected.detections.map(({ label }) => label)).toEqual(Array(20).fill('dog'));
  expect(await unaware.detect(image, options)).toEqual(expected);
});

test('NMS across classes acts before the cap, and on tiles and passes too', async () => {
  const detector = await open('retinanet-resnet18-fpn');
  const options = { threshold: 0, nms: 0.5, agnosticNms: true };
  const { detections: all } = await detector.detect(image, { threshold: 0, maxDetections: Infinity });
  const kept: Detection[] = [];
  for (const found of all) if (kept.every(({ box }) => iouOf(box, found.box) <= 0.5)) kept.push(found);
  expect(kept.slice(0, 100)).not.toEqual(all.slice(0, 100));
  expect((await detector.detect(image, { ...options, maxDetections: 100 })).detections).toEqual(
    kept.slice(0, 100),
  );
  for (const views of [{ tile: 48 }, { flip: true }, { vote: true }]) {
    const { detections } = await detector.detect(image, { ...options, ...views, maxDetections: 30 });
    const overlaps = detections.flatMap((a, at) => detections.slice(0, at).map((b) => iouOf(a.box, b.box)));
    expect(detections).toHaveLength(30);
    expect(Math.max(...overlaps)).toBeLessThanOrEqual(0.5);
  }
});

test('an unknown name is refused with the list of classes', async () => {
  const detector = await open('retinanet-resnet18-fpn');
  for (const options of [{ classes: ['Cat'] }, { classThresholds: { Cat: 0.1 } }])
    await expect(detector.detect([], options)).rejects.toThrow(
      "no class 'Cat'. Its classes are cat, dog, =1+1.",
    );
});

test('a threshold as text follows the last equals sign', () => {
  expect(parseClassThresholds(['=1+1=.25', 'a=b=1'], 'flag')).toEqual({ '=1+1': 0.25, 'a=b': 1 });
  for (const text of ['cat', 'cat=', 'cat=30', 'cat=0,3', 'cat=-0.1'])
    expect(() => parseClassThresholds([text], 'flag')).toThrow('flag: expected a class and a score');
  expect(() => parseClassThresholds(['cat=0.1', 'cat=0.2'], 'flag')).toThrow('two thresholds');
});

test('in a tree of classes, a name stands for those under it', () => {
  const paths = [[0], [0, 1], [0, 1, 2], [3]];
  const model = { classes: ['animal', 'dog', 'pug', 'car'], network: { pathOf: (id) => paths[id] } };
  const filter = { classes: ['animal'], classThresholds: { dog: 0.2 } };
  expect(thresholdsByClassId(model, filter, 0.5)).toEqual([0.5, 0.2, 0.2, 1]);
});
