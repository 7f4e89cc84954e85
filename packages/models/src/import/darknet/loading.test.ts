import { readFileSync } from 'node:fs';
import { evaluateTensors, Random, readSafetensors, tensor } from '@det/core';
import { describe, expect, test } from 'vitest';
import type { Yolo } from '../../detectors/yolo/yolo.ts';
import type { Detection } from '../../inference/detections.ts';
import type { Detector } from '../../inference/detector.ts';
import { createDetector } from '../create.ts';
import { loadDetector } from '../load.ts';
import { fixture, fixtureText, scratch, weightsFile } from './fixtures/scratch.ts';

const everything = { threshold: 0.3, nms: 1, maxDetections: 3000 };
const noise = (width: number, height: number, random = new Random(0)) => ({
  width,
  height,
  data: new Uint8Array(width * height * 3).map(() => random.between(0, 256)),
});
const valuesOf = async ({ network }: Detector, name: string) => [
  ...((await network.variables().get(name)?.data()) ?? []),
];

/** Each expected row is a class, a score, and a centre and size as shares of the image. */
function expectDetections(
  found: Detection[],
  rows: number[][],
  { width, height }: { width: number; height: number },
) {
  expect(rows.length).toBeGreaterThanOrEqual(20);
  const clip = (share: number, side: number) => Math.min(Math.max(share, 0), 1) * side;
  for (const [classId, score, x, y, w, h] of rows) {
    const corners = [
      clip(x - w / 2, width),
      clip(y - h / 2, height),
      clip(x + w / 2, width),
      clip(y + h / 2, height),
    ];
    const isSame = (one: Detection) =>
      one.classId === classId &&
      Math.abs(one.score - score) < 1e-4 &&
      Object.values(one.box).every((value, at) => Math.abs(value - corners[at]) < 0.02);
    expect(found.some(isSame), `class ${classId} at ${corners}`).toBe(true);
  }
}

describe.each(['two-scales', 'passthrough'])('%s.cfg', async (name) => {
  const [cfg, weights] = [fixture(`${name}.cfg`), fixture(`${name}.weights`)];
  const reference = Object.fromEntries((await readSafetensors(fixture(`${name}.safetensors`))).tensors);
  const [height, width] = reference.image.shape;
  const image = { width, height, data: reference.image.data as Uint8Array };

  test("gives OpenCV's raw outputs", async () => {
    const { network } = await loadDetector(cfg, { weights, config: { epsilon: 1e-6 } });
    const pixels = tensor(Float32Array.from(image.data), [1, height, width, 3]).div(255);
    for (const [head, values] of (await evaluateTensors((network as Yolo).forward(pixels))).entries()) {
      const expected = reference[`raw.${head}`].data as Float32Array;
      expect([...values]).toEqual([...expected].map((value) => expect.closeTo(value, 4)));
    }
  });

  test("gives OpenCV's detections, and the same from a checkpoint", async () => {
    const detector = await loadDetector(cfg, { weights, precision: 'f32' });
    const { data, shape } = reference.decoded as { data: Float32Array; shape: number[] };
    const rows = Array.from({ length: shape[0] }, (_, row) => [...data.subarray(8 * row, 8 * row + 8)])
      .flatMap((row) => row.slice(5).map((score, classId) => [classId, score, ...row]))
      .filter(([, score]) => score > everything.threshold);
    const result = await detector.detect(image, everything);
    // OpenCV's [region] always drops overlapping boxes, so it gives only some of them.
    if (name === 'two-scales') expect(result.detections).toHaveLength(rows.length);
    expectDetections(result.detections, rows, image);

    const checkpoint = scratch(`${name}.safetensors`);
    await detector.save(checkpoint);
    expect(await (await loadDetector(checkpoint, { precision: 'f32' })).detect(image, everything)).toEqual(
      result,
    );
  });
});

test('[local], [connected] and [detection] match plain loops over a channels-first image', async () => {
  const cfg = `[net]\nwidth=32\nheight=32\n[maxpool]\nstride=8\n[local]\nsize=3\npad=1\nfilters=2\nactivation=leaky
    [dropout]\n[connected]\noutput=192\nactivation=linear\n[detection]\nclasses=2\ncoords=4\nside=4\nnum=2\nsqrt=1`;
  const [random, image] = [new Random(1), noise(32, 32)];
  const draw = (length: number, low: number, high: number) =>
    Array.from({ length }, () => random.between(low, high));
  const parts = [draw(32, -1, 1), draw(32 * 27, -0.3, 0.3), draw(192, 0.4, 0.8), draw(192 * 32, -0.05, 0.05)];
  const [localBias, localWeight, bias, weight] = parts;
  const pooled = (channel: number, row: number, column: number) => {
    if (row < 0 || row > 3 || column < 0 || column > 3) return 0;
    // Its padding of 7 puts 3 pixels before the first window.
    const inWindow = (at: number, cell: number) => (at + 3) >> 3 === cell;
    const pixels = image.data.filter(
      (_, at) => at % 3 === channel && inWindow((at / 96) | 0, row) && inWindow(((at / 3) | 0) % 32, column),
    );
    return Math.max(...pixels) / 255;
  };
  const hidden = localBias.map((sum, at) => {
    const [filter, cell] = [at >> 4, at % 16];
    const tap = (index: number) =>
      pooled((index / 9) | 0, (cell >> 2) + (((index % 9) / 3) | 0) - 1, (cell % 4) + (index % 3) - 1);
    const total = localWeight
      .slice((2 * cell + filter) * 27)
      .slice(0, 27)
      .reduce((all, value, index) => all + value * tap(index), sum);
    return Math.max(total, 0.1 * total);
  });
  const out = bias.map((sum, at) =>
    hidden.reduce((all, value, index) => all + value * weight[32 * at + index], sum),
  );
  const rows = [...Array(32).keys()].flatMap((predictor) => {
    const [cell, [x, y, w, h]] = [predictor >> 1, out.slice(64 + 4 * predictor)];
    const box = [((cell % 4) + x) / 4, ((cell >> 2) + y) / 4, w * w, h * h];
    return [0, 1].map((classId) => [
      classId,
      Math.min(out[32 + predictor], 1) * Math.min(out[2 * cell + classId], 1),
      ...box,
    ]);
  });

  // Files of YOLOv1's time count their images in 32 bits.
  const weights = weightsFile('v1.weights', Float32Array.from(parts.flat()), [0, 1, 0, 0]);
  const detector = await loadDetector(scratch('v1.cfg', cfg), { weights, precision: 'f32' });
  const { detections } = await detector.detect(image, everything);
  const expected = rows.filter(([, score]) => score > everything.threshold);
  expect(detections).toHaveLength(expected.length);
  expectDetections(detections, expected, image);
  await expect(loadDetector(scratch('v1.cfg', cfg), { weights, size: 64 })).rejects.toThrow(
    'only the size 32',
  );
});

test('detections carry their path in the tree that the cfg names', async () => {
  scratch('pets.tree', 'n1 -1\nn2 0\nn3 0\n');
  const cfg = scratch('pets.cfg', `${fixtureText('passthrough.cfg')}tree=pets.tree`);
  const detector = await loadDetector(cfg, {
    weights: fixture('passthrough.weights'),
    names: ['pet', 'cat', 'cat'],
  });
  const checkpoint = scratch('pets.safetensors');
  await detector.save(checkpoint);
  const { detections } = await (await loadDetector(checkpoint)).detect(noise(64, 64), { threshold: 0 });
  expect(detections.length).toBeGreaterThan(20);
  for (const { label, path } of detections) expect(path).toEqual(['pet', label]);
  expect(detector.classes).toEqual(['pet', 'cat (n2)', 'cat (n3)']);
});

describe('fine-tuning', () => {
  const [cfg, weights] = [fixture('passthrough.cfg'), fixture('passthrough.weights')];
  const [first, last] = ['neck.layers.0.weight', 'neck.layers.7.bias'];

  test.each(['Darknet', 'a checkpoint'])(
    'from %s keeps all but the classes of the last layer',
    async (source) => {
      const original = await loadDetector(cfg, { weights });
      const checkpoint = scratch('original.safetensors');
      await original.save(checkpoint);
      const tuned = await createDetector(cfg, {
        classes: ['new'],
        weights: source === 'Darknet' ? weights : checkpoint,
      });
      expect(await valuesOf(tuned, first)).toEqual(await valuesOf(original, first));
      const biases = await valuesOf(original, last);
      expect(await valuesOf(tuned, last)).toEqual([...biases.slice(0, 5), 0, ...biases.slice(8, 13), 0]);
      await tuned.save(checkpoint);
      expect((await loadDetector(checkpoint)).description).toEqual(tuned.description);
    },
  );

  test.each([
    [
      ['c', 'a', 'b'],
      [7, 5, 6],
    ],
    [
      ['a', 'new', 'b', 'c'],
      [5, -1, 6, 7],
    ],
  ])("from a checkpoint moves the classes' rows by name: %j", async (classes, rows) => {
    const original = await loadDetector(cfg, { weights, names: ['a', 'b', 'c'] });
    const checkpoint = scratch('named.safetensors');
    await original.save(checkpoint);
    const [before, after] = [
      await valuesOf(original, last),
      await valuesOf(await createDetector(cfg, { classes, weights: checkpoint }), last),
    ];
    expect(after.slice(0, 5 + rows.length)).toEqual([
      ...before.slice(0, 5),
      ...rows.map((row) => before[row] ?? 0),
    ]);
  });

  test("from Darknet keeps no class's rows for having as many classes", async () => {
    const before = await valuesOf(await loadDetector(cfg, { weights }), last);
    const tuned = await createDetector(cfg, { classes: ['x', 'y', 'z'], weights });
    expect((await valuesOf(tuned, last)).slice(0, 8)).toEqual([...before.slice(0, 5), 0, 0, 0]);
  });

  test('takes a file that ends after a layer, which detection refuses', async () => {
    const prefix = scratch('passthrough.conv.1', readFileSync(weights).subarray(0, 20 + 4 * (16 + 4 * 27)));
    const tuned = await createDetector(cfg, { classes: ['new'], weights: prefix });
    expect(await valuesOf(tuned, first)).toEqual(await valuesOf(await loadDetector(cfg, { weights }), first));
    await expect(loadDetector(cfg, { weights: prefix })).rejects.toThrow(
      'holds 124 values, but the network of the cfg has 1,708',
    );
  });
});

describe("a backbone from Darknet's weights", () => {
  // Six 3×3 convolutions with biases.
  const count = [3, 16, 32, 64, 128, 256].reduce((sum, inputs, at) => sum + (16 << at) * (9 * inputs + 1), 0);
  const create = (name: string, length: number) =>
    createDetector(name, {
      classes: ['a'],
      weights: weightsFile(
        'fast.conv.11',
        new Float32Array(length).map((_, at) => at),
      ),
    });

  test.each([count, count + 513_000])('loads with or without its classifier: %i values', async (length) => {
    const model = await create('retinanet-yolonet-fast-fpn', length);
    // After 16 biases, the first filter's red, green and blue lie 9 apart.
    expect((await valuesOf(model, 'backbone.stack.layers.0.weight')).slice(0, 4)).toEqual([16, 25, 34, 17]);
    expect((await valuesOf(model, 'backbone.stack.layers.10.weight')).at(-1)).toBe(count - 1);
  });

  test('must have its length, and be for such a backbone', async () => {
    await expect(create('yolov2-yolonet-fast', count - 1)).rejects.toThrow('but the backbone has');
    await expect(create('yolov2-resnet18', count)).rejects.toThrow("fit only Darknet's backbones");
  });
});
