import { maskArea, Random, Variable } from '@det/core';
import { expect, test } from 'vitest';
import { carryClassRows, declareClassRows } from '../network/class-rows.ts';
import { createDetector } from './create.ts';
import { listModels } from './importers.ts';
import { withClasses } from './transfer.ts';

const random = new Random('transfer');
const noise = (length, size) => Float32Array.from({ length }, () => random.between(-size, size));
const image = {
  width: 64,
  height: 64,
  data: Uint8Array.from(noise(64 * 64 * 3, 127), (value) => value + 128),
};
const classes = ['cat', 'dog', 'emu'];

const narrow = {
  'faster-rcnn-resnet18-fpn': { channels: 8, headWidth: 16, proposals: 20 },
  'retinanet-resnet18-fpn': { channels: 8, depth: 0 },
  'fcos-resnet18-fpn': { channels: 8, depth: 0, groups: 2 },
  'gfl-resnet18-lite': { channels: 8 },
  'centernet-resnet18': { channels: 8 },
  'ssd300-resnet18': {},
  'dssd513-resnet18': {},
  'ssdlite320-resnet18': {},
  'overfeat-resnet18': { headWidth: 8 },
  'dpm-resnet18': { channels: 8 },
  'r-fcn-resnet18': { channels: 8, proposals: 20, pooledSide: 2 },
  'keypoint-rcnn-resnet18-fpn': { channels: 8, headWidth: 8, keypointChannels: 8, keypointDepth: 1 },
  'mask-rcnn-resnet18-fpn': { channels: 8, headWidth: 16, proposals: 8, maskChannels: 4, maskDepth: 1 },
  'fast-rcnn-resnet18': { headWidth: 16, proposals: 20 },
  'spp-net-resnet18': { headWidth: 16, proposals: 20 },
  'rcnn-resnet18': { headWidth: 16, proposals: 20 },
  'yolov1-resnet18': { channels: 64, hidden: 32, cell: 32 },
  'yolov2-resnet18': { channels: 64 },
  'yolo9000-resnet18': {},
  'yolov3-resnet18': { channels: 64 },
  'yolov8-resnet18': {},
  'yolo11-resnet18': {},
  'yolo26-resnet18-seg': {},
  'detr-resnet18': { channels: 16, heads: 2, hidden: 16, encoderLayers: 1, decoderLayers: 1, queries: 8 },
  'rt-detr-v2-resnet18': {
    channels: 16,
    heads: 2,
    hidden: 16,
    encoderChannels: 16,
    encoderHidden: 16,
    fusionChannels: 8,
    decoderLayers: 1,
    queries: 20,
  },
  'd-fine-s': {
    channels: 16,
    heads: 2,
    hidden: 16,
    encoderChannels: 16,
    encoderHidden: 16,
    fusionChannels: 8,
    decoderLayers: 2,
    queries: 20,
  },
};

/** A small detector whose classes all differ, in every variable that has rows for them. */
async function createVaried(name, options) {
  const create = (names) =>
    createDetector(name, {
      ...{ classes: names, size: 64, weights: 'none', precision: 'f32', threads: 1 },
      config: { ...(name.includes('resnet') && { stemChannels: 4 }), ...narrow[name], ...options },
    });
  const [model, other] = [await create(classes), options ? undefined : await create(['one'])];
  for (const [key, variable] of model.network.variables()) {
    if (key.endsWith('.fitted')) await variable.set(Float32Array.of(1));
    if (variable.size === other?.network.variables().get(key).size || !other) continue;
    // YOLOv1 finds nothing where a bias makes its confidence negative.
    const isBias = variable.shape.length === 1;
    await variable.set(isBias ? noise(variable.size, 0.7).map(Math.abs) : noise(variable.size, 0.002));
  }
  return model;
}

async function rowsOf(model, labels = classes) {
  const proposals =
    model.network.proposals &&
    Float32Array.from({ length: 80 }, (_, at) => (at % 4 < 2 ? 0 : 33) + ((at * 7) % 29));
  const { detections } = await model.detect(image, { threshold: 0, nms: 1, maxDetections: 3000, proposals });
  // Each label's best few, which no limit on candidates reaches.
  return labels.map((name) =>
    detections
      .filter(({ label }) => label === name)
      .slice(0, 8)
      .map(({ score, box, mask }) => [score, ...Object.values(box), mask ? maskArea(mask) : 0]),
  );
}
const near = (rows) => (Array.isArray(rows) ? rows.map(near) : expect.closeTo(rows, 3));

test('every family is tried', () => {
  // A cascade has one class, so none to move.
  const models = listModels().filter(({ family }) => family !== 'viola-jones');
  const tried = new Set(models.filter(({ name }) => name in narrow).map(({ family }) => family));
  expect(tried).toEqual(new Set(models.map(({ family }) => family)));
});

test.each(Object.keys(narrow))(
  '%s finds the same objects with its classes in another order',
  async (name) => {
    const model = await createVaried(name);
    const expected = await rowsOf(model);
    expect(expected.flat().length).toBeGreaterThan(0);
    expect(await rowsOf(await withClasses(model, ['emu', 'cat', 'dog']))).toEqual(near(expected));
  },
);

test('classes that stay keep their detections when others come and go', async () => {
  const model = await createVaried('retinanet-resnet18-fpn');
  const changed = await withClasses(model, ['fox', 'emu', 'gnu', 'cat']);
  expect(await rowsOf(changed, ['cat', 'emu'])).toEqual(near(await rowsOf(model, ['cat', 'emu'])));
  const [fox] = await changed.network.classSubnet.output.bias.data();
  expect(fox).toBeCloseTo(Math.log(0.01 / 0.99), 5);
});

test('a tree keeps its nodes, and takes new classes as roots', async () => {
  const changed = await withClasses(await createVaried('yolo9000-resnet18', { parents: [-1, 0, 0] }), [
    'fox',
    'dog',
  ]);
  expect(changed.description).toMatchObject({
    classes: [...classes, 'fox'],
    config: { parents: [-1, 0, 0, -1] },
  });
});

test.each([
  // Two groups of a shared row and the classes a, b, which become b, a new one, and a.
  [{}, [1, 2, 3, 4, 5, 6], [1, 3, 0, 2, 4, 6, 0, 5]],
  [{ width: 2 }, [1, 2, 3, 4, 5, 6], [1, 2, 5, 6, 0, 0, 3, 4]],
  [{ sharedLast: true }, [1, 2, 3, 4, 5, 6], [2, 0, 1, 4, 0, 3, 5, 6]],
])('rows laid out as %j move by class', (layout, old, expected) => {
  const values = new Float32Array(8);
  const variable = declareClassRows(new Variable([8]), layout);
  carryClassRows(variable, values, Float32Array.from(old), 2, { oldCount: 2, sources: [1, -1, 0] });
  expect([...values]).toEqual(expected);
});
