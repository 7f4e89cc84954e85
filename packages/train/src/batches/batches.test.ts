import { NOTHING, Random } from '@det/core';
import { resizedSize } from '@det/models/internal';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { batchesOf, modelOf, objectOf, sampleOf } from './fixtures/painted.ts';

const size = { width: 16, height: 12 };
const object = objectOf({ x1: 6, y1: 4, x2: 10, y2: 8 });
const samplesOf = (count, objectsAt = () => 1) =>
  Array.from({ length: count }, (_, id) => ({
    ...sampleOf(size, Array(objectsAt(id)).fill(object), () => id),
    id,
  }));
const everything = { flip: 0.5, scale: [0.8, 1.2], rotate: 20, crop: 0.5, mosaic: 0.7, mixup: 0.3, hue: 0.1 };

async function take(batches, count, first = 0) {
  const taken = [];
  for await (const batch of batches.from(first)) if (taken.push(batch) === count) break;
  return taken;
}

test('a step is the same whatever came before it and whatever is cached, and differs with the seed', async () => {
  const samples = samplesOf(11);
  const inputsAt = async (first, options) => {
    const batches = Object.assign(batchesOf(samples, everything, { batch: 3, ...options }), { steps: 12 });
    return (await take(batches, 12 - first, first)).slice(-5).map(({ inputs }) => inputs);
  };
  const unbroken = await inputsAt(0);
  expect(await inputsAt(7, { cacheBytes: 0 })).toEqual(unbroken);
  expect(await inputsAt(7, { seed: 1 })).not.toEqual(unbroken);
});

test('each epoch has every sample, in a new order', async () => {
  const taken = await take(batchesOf(samplesOf(11), {}, { batch: 3 }), 8);
  const [first, second] = [0, 4].map((at) => taken.slice(at, at + 4).flatMap(({ samples }) => samples));
  expect([new Set(first).size, new Set(second).size]).toEqual([11, 11]);
  expect(first).not.toEqual(second);
});

test('mixing stops for the last part of a run, even if its length is learnt late, on the same program', async () => {
  const batches = batchesOf(samplesOf(4), { mosaic: 1, mixup: 1, mixUntil: 0.5 });
  const [stream, shapes, pieces] = [batches.from(0), new Set(), []];
  for (let step = 0; step < 6; step++) {
    if (step === 3) batches.steps = 6;
    const { images, inputs } = (await stream.next()).value;
    pieces.push(images[0].pieces.length);
    shapes.add(`${inputs.images.length} ${inputs.variations.shape} ${inputs.boxes.shape}`);
  }
  expect(pieces).toEqual([8, 8, 8, 1, 1, 1]);
  expect(shapes.size).toBe(1);
});

test('an image that is labelled as a whole is never mixed, either way', async () => {
  const samples = samplesOf(6).map((sample) => (sample.id % 2 ? { ...sample, imageClass: 2 } : sample));
  for (const { samples: own, images } of await take(batchesOf(samples, { mosaic: 1 }), 6)) {
    const classes = images[0].pieces.map(({ sample }) => sample.imageClass);
    expect(classes).toEqual(own[0].id % 2 ? [2] : Array(4).fill(undefined));
  }
});

test.each([
  [0, 120],
  [30 * 16 * 12 * 3, 90],
  [undefined, 60],
])(
  'with a cache of %s bytes, two epochs of mosaics of 60 images decode at most %i',
  async (cacheBytes, most) => {
    let decodes = 0;
    const samples = samplesOf(60).map(({ image, ...sample }) => ({
      ...sample,
      image: () => ++decodes && image,
    }));
    await take(batchesOf(samples, { mosaic: 1, mixup: 1 }, { batch: 4, cacheBytes }), 30 - 2);
    expect(decodes).toBeLessThanOrEqual(most);
  },
);

test('filling the cache decodes what it can keep, and little more', async () => {
  let decodes = 0;
  const samples = samplesOf(200).map(({ image, ...sample }) => ({
    ...sample,
    image: () => ++decodes && image,
  }));
  const decodesWith = async (cacheBytes, goesOn) => {
    decodes = 0;
    await batchesOf(samples, {}, { batch: 4, cacheBytes }).fillCache(goesOn);
    return decodes;
  };
  expect(await decodesWith(undefined, () => true)).toBe(200);
  expect(await decodesWith(30 * 16 * 12 * 3, () => true)).toBe(36);
  expect(await decodesWith(undefined, () => decodes < 20)).toBe(24);
});

test('a crowded image keeps every object, and widens only its own steps', async () => {
  const samples = samplesOf(200, (id) => (id === 7 ? 500 : 3));
  const taken = await take(batchesOf(samples, {}, { batch: 4 }), 50);
  const wide = taken.filter(({ inputs }) => inputs.labels.shape[1] > 32);
  expect(wide.length).toBe(1);
  expect(wide[0].inputs.labels.data.filter((label) => label !== NOTHING).length).toBe(509);
});

test.each(['inside', 'stretch'])('images of every shape and fullness fit 64 programs (%s)', async (fit) => {
  const random = new Random(1);
  const samples = Array.from({ length: 202 }, () => {
    const [width, height] = [0, 1].map(() => Math.round(random.between(12, 60)));
    return sampleOf({ width, height }, Array(Math.floor(random.next() ** 40 * 400)).fill(object));
  });
  const model = modelOf({ stride: 32 }, { size: 1024, fit });
  const batches = batchesOf(samples, { scale: [0.2, 2], crop: 0.5, jitter: 0.3 }, { batch: 3, model });
  const programs = new Set();
  for (const { canvas, images, inputs } of await take(batches, 800)) {
    programs.add(`${canvas.width} ${canvas.height} ${inputs.labels.shape}`);
    const holds = (outer, inner) => inner.width <= outer.width && inner.height <= outer.height;
    expect(holds(batches.largestCanvas, canvas) && images.every((image) => holds(canvas, image))).toBe(true);
  }
  expect(programs.size).toBeGreaterThan(12);
  expect(programs.size).toBeLessThanOrEqual(64);
});

test('without augmentation, an image has the size that detection gives it, and little padding', async () => {
  const shapes = [size, { width: 12, height: 16 }, { width: 31, height: 10 }];
  const samples = shapes.flatMap((shape) => Array.from({ length: 4 }, () => sampleOf(shape, [object])));
  const batches = batchesOf(samples, {}, { batch: 2 });
  for (const { samples: own, images, canvas } of await take(batches, 6)) {
    const resized = resizedSize(own[0], batches.model.preprocessing);
    expect(images[0]).toMatchObject(resized);
    expect(images[0].objects[0].box.x2).toBeCloseTo((10 * resized.width) / own[0].width);
    expect(Math.max(canvas.width - resized.width, canvas.height - resized.height)).toBeLessThan(8);
  }
});

test('a sample may bring encoded bytes, and a wrong size or a failure is thrown at its own step', async () => {
  const [sample] = samplesOf(1);
  const { data } = sample.image;
  const png = await sharp(data, { raw: { ...size, channels: 3 } })
    .png()
    .toBuffer();
  const first = (changes) => take(batchesOf([{ ...sample, ...changes }], {}), 1);
  expect([...(await first({ image: async () => png }))[0].inputs.images[0].bytes]).toEqual([...data]);
  await expect(first({ width: 12, height: 16 })).rejects.toThrow(/painted says that it is 12×16.* is 16×12/);
  await expect(first({ image: () => Promise.reject(new Error('offline')) })).rejects.toThrow('offline');
  expect(() => batchesOf([sample], { rotate: 400 })).toThrow(/at most 180 for rotate/);
});
