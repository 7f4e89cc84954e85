// The contract suite exports each family once trained. These are the other forms, the options and the failures.
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { evaluateTensors, loadImage, type Pixels, Random, roundUp, tensor } from '@det/core';
import { buildModel, expressionsOf, Lowering, scalar } from '@det/core/onnx';
import fc from 'fast-check';
import { InferenceSession, Tensor } from 'onnxruntime-node';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { createDetector } from '../import/create.ts';
import { fixture } from '../import/darknet/fixtures/scratch.ts';
import { loadDetector } from '../import/load.ts';
import { Detector } from '../inference/detector.ts';
import type { Predictions } from '../network/network.ts';
import {
  imageArguments,
  imagenetNormalisation,
  resizedSize,
  toImageBatch,
} from '../network/preprocessing.ts';
import { enterImage } from './image-input.ts';
import { exportOnnx } from './index.ts';
import * as runtime from './runtime.ts';

const photos = ['coffee', 'astronaut', 'cat'].map((name) =>
  fileURLToPath(new URL(`fixtures/${name}.jpg`, import.meta.url)),
);

let folder: string;
let file: string;
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'det-export-'));
  file = join(folder, 'model.onnx');
});
afterEach(() => {
  rmSync(folder, { recursive: true });
  vi.restoreAllMocks();
});

const classes = ['cup', '<b>ü</b>', 'cat'];
const seeded = (name: string, config: object, size = 96): Promise<Detector> =>
  createDetector(name, {
    classes,
    size,
    weights: 'none',
    threads: 1,
    config: { stemChannels: 8, ...config },
  });
const small = () => seeded('retinanet-resnet18-fpn', { channels: 8, depth: 1 }, 64);

function noise(width: number, height: number): Pixels {
  const random = new Random(width, height);
  return { width, height, data: new Uint8Array(width * height * 3).map(() => random.between(0, 256)) };
}

const asInput = ({ data, width, height }: Pixels) => new Tensor('uint8', data, [height, width, 3]);

async function expectAllMatch(detector: Detector, check: (string | Pixels)[] = photos) {
  const result = await exportOnnx(detector, file, { check });
  const { compared } = result.check as { compared: number };
  expect(result.check).toEqual({ checked: true, compared, matched: compared });
  expect(compared).toBeGreaterThanOrEqual(20);
}

test('the image input gives the canvas that det prepares, for an image of any shape', async () => {
  const settings = fc.record({
    size: fc.constantFrom(64, 65, 70),
    shorterSide: fc.constantFrom(undefined, 33, 48),
    fit: fc.constantFrom('inside', 'inside', 'stretch'),
    antialias: fc.boolean(),
  });
  const side = fc.integer({ min: 1, max: 200 });
  await fc.assert(
    fc.asyncProperty(settings, fc.array(fc.tuple(side, side), { minLength: 6 }), async (own, sizes) => {
      const preprocessing = { ...imagenetNormalisation, ...own };
      const { input, pixels, canvases, selector = scalar('i64', 0) } = enterImage(preprocessing, 16);
      const outputs = [
        { name: 'pixels', type: 'f32', shape: [1, 3, 'rows', 'columns'] },
        { name: 'selector', type: 'i64', shape: [] },
      ] as const;
      const plan = { name: 'input', inputs: [input], outputs, cases: [[pixels, selector]], metadata: {} };
      const session = await InferenceSession.create(await buildModel(new Lowering(), plan), {
        intraOpNumThreads: 1,
      });
      for (const image of sizes.map(([width, height]) => noise(width, height))) {
        const resized = resizedSize(image, preprocessing);
        const canvas = { width: roundUp(resized.width, 16), height: roundUp(resized.height, 16) };
        const found = await session.run({ image: asInput(image) });
        expect(canvases[Number(found.selector.data[0])]).toEqual(canvas);
        const { data, shape } = imageArguments([{ pixels: image, ...resized }]).placements as {
          data: Int32Array;
          shape: number[];
        };
        const batch = toImageBatch(
          { images: [tensor(image.data)], placements: tensor(data, shape) },
          canvas,
          preprocessing,
        );
        const [expected] = await evaluateTensors([batch.pixels.transpose([0, 3, 1, 2])]);
        const errors = (found.pixels.data as Float32Array).map((value, at) => Math.abs(value - expected[at]));
        expect(errors.length).toBe(expected.length);
        expect(errors.reduce((most, error) => Math.max(most, error))).toBeLessThan(1e-3);
      }
      await session.release();
    }),
    { seed: 1, numRuns: 25 },
  );
});

describe("gives all of det's detections", () => {
  const singleLevel = { rpnWidth: 16, proposals: 30 };

  test.each([
    ['faster-rcnn-resnet18', { ...singleLevel, headWidth: 32, pooling: 'average' }],
    ['faster-rcnn-resnet18', { ...singleLevel, headWidth: 32, pooling: 'crop' }],
    ['r-fcn-resnet18', { ...singleLevel, channels: 16, pooling: 'average' }],
    [
      'mask-rcnn-resnet18-fpn',
      { channels: 8, headWidth: 32, proposals: 50, maskChannels: 8, aligned: false },
    ],
  ])('for %s with %j', async (name, config) => expectAllMatch(await seeded(name, config)));

  test.each(['two-scales', 'passthrough'])("for Darknet's %s.cfg", async (name) => {
    await expectAllMatch(await loadDetector(fixture(`${name}.cfg`), { weights: fixture(`${name}.weights`) }));
  });

  test('for a classifier, on strips of a photo', async () => {
    const { pixels } = await loadImage(photos[1]);
    const strips = Array.from({ length: 20 }, (_, at) => ({
      width: pixels.width,
      height: 60,
      data: pixels.data.subarray(3 * pixels.width * 6 * at, 3 * pixels.width * (6 * at + 60)),
    }));
    await expectAllMatch(await seeded('classifier-resnet18', {}, 64), strips);
  });

  test('on every canvas, and on images of one pixel or one row', async () => {
    const detector = await seeded(
      'faster-rcnn-resnet18-fpn',
      { channels: 8, headWidth: 16, proposals: 40 },
      128,
    );
    const sizes = [20, 50, 90, 128].flatMap((side) => [noise(128, side), noise(side, 128)]);
    await expectAllMatch(detector, [...sizes, noise(1, 1), noise(3000, 1)]);
  });
});

test('the threshold is an input, and the metadata holds its default with the classes', async () => {
  const detector = await small();
  detector.threshold = 0.3;
  const { metadata, bytes } = await exportOnnx(detector, file, { maxDetections: 25, nms: 0.2 });
  const { name: model, preprocessing } = detector;
  expect(metadata).toEqual({ model, classes, preprocessing, threshold: 0.3, nms: 0.2, maxDetections: 25 });
  const written = readFileSync(file);
  expect(written.length).toBe(bytes);
  for (const value of [classes, preprocessing]) expect(written.includes(JSON.stringify(value))).toBe(true);

  const [session, image] = [await InferenceSession.create(file), (await loadImage(photos[0])).pixels];
  const run = (threshold: number) =>
    session.run({ image: asInput(image), threshold: new Tensor('float32', [threshold], []) });
  const { detections } = await detector.detect(image, { threshold: 0, nms: 0.2, maxDetections: 25 });
  expect((await run(0)).boxes.dims).toEqual([detections.length, 4]);
  expect((await run((detections[4].score + detections[5].score) / 2)).boxes.dims).toEqual([5, 4]);
  expect((await run(1)).boxes.dims).toEqual([0, 4]);
});

test('a file for one size of image has fixed shapes and no branch', async () => {
  const { check } = await exportOnnx(await small(), file, {
    imageSize: { width: 64, height: 40 },
    check: photos,
  });
  expect(check).toEqual({ checked: true, compared: 150, matched: 150 });
  expect((await InferenceSession.create(file)).inputMetadata[0]).toMatchObject({
    name: 'image',
    shape: [40, 64, 3],
  });
  expect(readFileSync(file).includes('then_branch')).toBe(false);
});

test.each([
  ['float16', 0.6],
  ['int8', 0.4],
] as const)('%s weights make a smaller file, which finds nearly the same', async (weightType, share) => {
  const detector = await seeded('retinanet-resnet18-fpn', { stemChannels: 16, channels: 8, depth: 1 }, 64);
  const options = { check: photos, imageSize: { width: 64, height: 48 } };
  const { bytes } = await exportOnnx(detector, file, { ...options, check: false });
  const rounded = await exportOnnx(detector, file, { ...options, weightType });
  expect(rounded.bytes).toBeLessThan(share * bytes);
  expect(rounded).toMatchObject({ metadata: { weightType }, check: { checked: true, compared: 150 } });
});

test.each([true, false])('with antialias %s, only a cast reads the bytes of the image', (antialias) => {
  const { input, pixels } = enterImage({ ...imagenetNormalisation, size: 64, fit: 'inside', antialias }, 16);
  const operations = expressionsOf([pixels]).filter((value) => value.kind === 'operation');
  const readers = operations.filter(({ inputs }) => inputs.includes(input));
  expect(readers.map(({ operator }) => operator)).toEqual(['Cast']);
});

test('a model that enlarges no image is exported only for one size of image', async () => {
  const { network, description } = await small();
  const preprocessing = { ...description.preprocessing, fit: 'shrink' } as const;
  const detector = new Detector(network, { ...description, preprocessing });
  await expect(exportOnnx(detector, file, { check: false })).rejects.toThrow(
    /enlarges no image.*`imageSize`/,
  );
  const { check } = await exportOnnx(detector, file, { imageSize: { width: 40, height: 30 } });
  expect(check).toMatchObject({ checked: true });
});

describe('the check', () => {
  /** A detector whose first trace, which the export takes, differs from the later ones. */
  async function fickle(
    change: (found: Predictions) => Partial<Predictions>,
    detector?: Detector,
  ): Promise<Detector> {
    const own = detector ?? (await small());
    const predict = own.network.predict.bind(own.network);
    vi.spyOn(own.network, 'predict').mockImplementationOnce((images, options) => {
      const found = predict(images, options);
      return { ...found, ...change(found) };
    });
    return own;
  }
  const imageSize = { width: 64, height: 48 };

  test.each<[string, (found: Predictions) => Partial<Predictions>]>([
    ['boxes that are a tenth of a pixel off', ({ boxes }) => ({ boxes: boxes.add(0.1) })],
    ['scores that are 1% off', ({ scores }) => ({ scores: scores.mul(1.01) })],
    ['other classes', ({ classes }) => ({ classes: classes.div(2) })],
    ['nothing', ({ classes }) => ({ classes: classes.mul(0).sub(1) })],
  ])('fails on a file that gives %s, and keeps the old one', async (_, change) => {
    writeFileSync(file, 'old');
    await expect(exportOnnx(await fickle(change), file, { imageSize })).rejects.toThrow(
      /failed its check, so .*model.onnx was not written: the file lacks \d+ of the best 50 detections of det/,
    );
    expect(readdirSync(folder)).toEqual(['model.onnx']);
    expect(readFileSync(file, 'utf8')).toBe('old');
  });

  test('holds the graph of a file with rounded weights to the same standard', async () => {
    const detector = await fickle(({ boxes }) => ({ boxes: boxes.add(0.1) }));
    await expect(exportOnnx(detector, file, { imageSize, weightType: 'int8' })).rejects.toThrow(/report it/);
  });

  test('fails on other masks', async () => {
    const config = { channels: 8, headWidth: 16, proposals: 20, maskChannels: 8, maskDepth: 1 };
    const inverted = await fickle(
      ({ masks }) => ({ masks: masks?.neg().add(1) }),
      await seeded('mask-rcnn-resnet18-fpn', config, 64),
    );
    await expect(exportOnnx(inverted, file, { imageSize })).rejects.toThrow(/failed its check/);
    expect(readdirSync(folder)).toEqual([]);
  });

  test('does not pass by finding nothing', async () => {
    const detector = await small();
    const predict = detector.network.predict.bind(detector.network);
    detector.network.predict = (images, options) =>
      predict(images, { ...options, threshold: options.threshold.maximum(1) });
    expect((await exportOnnx(detector, file)).check).toEqual({
      checked: false,
      reason: expect.stringMatching(/nothing to compare/),
    });
  });

  test('says why it did not run without onnxruntime-node, and the file is written', async () => {
    vi.spyOn(runtime, 'findRuntime').mockReturnValue('it is not installed');
    expect((await exportOnnx(await small(), file)).check).toEqual({
      checked: false,
      reason: 'it is not installed',
    });
    expect(readdirSync(folder)).toEqual(['model.onnx']);
  });
});

test("refuses a name that is no export's, weights under any name, a bad photo and too many canvases", async () => {
  const detector = await small();
  await expect(exportOnnx(detector, join(folder, 'best.safetensors'))).rejects.toThrow(/must end in .onnx/);
  await expect(exportOnnx(detector, file, { check: [join(folder, 'none.jpg')] })).rejects.toThrow(
    /^Cannot read image/,
  );
  const preprocessing = { ...detector.preprocessing, size: 16_384 };
  const fine = new Detector(Object.defineProperty(detector.network, 'stride', { value: 8 }), {
    ...detector.description,
    preprocessing,
  });
  await expect(exportOnnx(fine, file)).rejects.toThrow(/4095 different canvases.*`imageSize`/);
  expect(readdirSync(folder)).toEqual([]);
  await detector.save(file);
  await expect(exportOnnx(detector, file)).rejects.toThrow(/holds a model's weights/);
});

test('a model that detects in several passes is exported only if one is asked for', async () => {
  const detector = await seeded('faster-rcnn-resnet18-plus', {});
  await expect(exportOnnx(detector, file)).rejects.toThrow('`singlePass: true`');
  expect(readdirSync(folder)).toEqual([]);
  await exportOnnx(detector, file, { singlePass: true, check: false, imageSize: { width: 96, height: 96 } });
  expect(readdirSync(folder)).toEqual(['model.onnx']);
});
