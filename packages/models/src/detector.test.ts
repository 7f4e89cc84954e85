import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Random, readSafetensors, writeSafetensors } from '@det/core';
import sharp from 'sharp';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { listModels } from './catalogue.ts';
import { createDetector } from './create.ts';
import { retinaNet } from './detectors/retinanet/retinanet.ts';
import { loadDetector } from './load.ts';

const classes = ['cat', '<script>'];
const config = { stemChannels: 8, channels: 16, depth: 1 };
const options = { classes, size: 64, weights: 'none', config };
const everything = { threshold: 0, maxDetections: 25 };

function noise(width, height, seed = 0) {
  const random = new Random(seed);
  return { width, height, data: new Uint8Array(width * height * 3).map(() => 256 * random.next()) };
}

let folder;
let detector;
let checkpoint;

beforeAll(async () => {
  folder = await mkdtemp(join(tmpdir(), 'det-detector-'));
  detector = await createDetector('retinanet-resnet18-fpn', options);
  checkpoint = join(folder, 'model.safetensors');
  await detector.save(checkpoint);
});
afterAll(() => rm(folder, { recursive: true }));

describe('detect', () => {
  test('gives the same for pixels, bytes, a path and a turned file with its EXIF orientation', async () => {
    const pixels = noise(90, 50);
    const image = () => sharp(pixels.data, { raw: { width: 90, height: 50, channels: 3 } });
    const path = join(folder, 'photo.png');
    await image().toFile(path);
    const turned = await image().rotate(-90).withMetadata({ orientation: 6 }).png().toBuffer();
    const [first, ...others] = await detector.detect(
      [pixels, await readFile(path), path, turned],
      everything,
    );
    expect(first).toMatchObject({ width: 90, height: 50 });
    expect(first.detections.length).toBeGreaterThan(10);
    expect(others).toEqual([first, first, first]);
  });

  test.each([
    [1, 1],
    [10_000, 20],
    [20, 700],
    [333, 517],
  ])('keeps boxes inside an image of %i×%i, best first', async (width, height) => {
    const { detections } = await detector.detect(noise(width, height), everything);
    const scores = detections.map(({ score }) => score);
    expect(scores.length).toBeGreaterThan(0);
    expect(scores).toEqual(scores.toSorted((a, b) => b - a));
    const isInside = ({ x1, y1, x2, y2 }) =>
      0 <= x1 && x1 < x2 && x2 <= width && 0 <= y1 && y1 < y2 && y2 <= height;
    expect(detections.filter(({ box }) => !isInside(box))).toEqual([]);
  });

  test('keeps exactly the detections over the threshold', async () => {
    const { detections } = await detector.detect(noise(64, 64), everything);
    const threshold = (detections[9].score + detections[10].score) / 2;
    expect((await detector.detect(noise(64, 64), { threshold })).detections).toEqual(detections.slice(0, 10));
  });

  test('gives 100 concurrent calls their own results, though they share one buffer', async () => {
    const images = [0, 1, 2, 3].map((seed) => noise(48, 40, seed));
    const expected = await detector.detect(images, everything);
    const shared = noise(48, 40);
    const calls = Array.from({ length: 100 }, (_, call) => {
      shared.data.set(images[call % 4].data);
      return detector.detect(shared, everything);
    });
    expect(await Promise.all(calls)).toEqual(calls.map((_, call) => expected[call % 4]));
    expect(expected[0]).not.toEqual(expected[1]);
  });

  test('names bad input, and goes on working', async () => {
    await expect(detector.detect(join(folder, 'absent.jpg'))).rejects.toThrow(/absent\.jpg/);
    await expect(detector.detect({ ...noise(4, 4), width: 3 })).rejects.toThrow(/expected 36 bytes/);
    await expect(detector.detect({ width: 1, height: 1, data: new Float32Array(3) })).rejects.toThrow(
      /expected a path/,
    );
    await expect(detector.detect(null)).rejects.toThrow(/expected a path/);
    await expect(detector.detect(noise(4, 4), { threshold: 50 })).rejects.toThrow(
      /threshold but received 50/,
    );
    expect(await detector.detect([])).toEqual([]);
  });
});

describe('a checkpoint', () => {
  const rewritten = async (change) => {
    const { tensors, metadata } = await readSafetensors(checkpoint);
    change(tensors, metadata);
    const path = join(folder, 'changed.safetensors');
    await writeSafetensors(path, tensors, metadata);
    return path;
  };

  test('is enough to detect, with other names or another size if asked', async () => {
    const image = noise(70, 50);
    expect(await (await loadDetector(checkpoint)).detect(image, everything)).toEqual(
      await detector.detect(image, everything),
    );
    const names = join(folder, 'names.txt');
    await writeFile(names, '\ufeffchat noir\r\nchien\r\n');
    expect(await loadDetector(checkpoint, { names, size: 96 })).toMatchObject({
      classes: ['chat noir', 'chien'],
      preprocessing: { size: 96 },
    });
    await expect(loadDetector(checkpoint, { names: ['one'] })).rejects.toThrow(
      /1 classes, but the model has 2/,
    );
  });

  test('at another size gives the network that its own checkpoint will give', async () => {
    const [small, large] = ['small', 'large'].map((name) => join(folder, `${name}.safetensors`));
    const slim = { ...options, config: { stemChannels: 4, channels: 64 } };
    await (await createDetector('yolov2-resnet18', slim)).save(small);
    const resized = await loadDetector(small, { size: 608 });
    await resized.save(large);
    expect(resized.network.augmentation).toEqual((await loadDetector(large)).network.augmentation);
  });

  test('of a composed detector needs its architecture', async () => {
    const architecture = (task, own) => retinaNet(task, own);
    const composed = await createDetector(architecture, { ...options, seed: 3 });
    const path = join(folder, 'composed.safetensors');
    await composed.save(path);
    await expect(loadDetector(path)).rejects.toThrow(/\{ architecture \}/);
    const loaded = await loadDetector(path, { architecture });
    expect(await loaded.detect(noise(9, 9), everything)).toEqual(
      await composed.detect(noise(9, 9), everything),
    );
  });

  test('lends its backbone to a new detector', async () => {
    const stem = ({ network }) => network.variables().get('backbone.stem.weight').data();
    const create = (weights, backbone = 'resnet18') =>
      createDetector(`retinanet-${backbone}-fpn`, { ...options, seed: 9, weights });
    expect(await stem(await create(checkpoint))).toEqual(await stem(detector));
    expect(await stem(await create('none'))).not.toEqual(await stem(detector));
    await expect(create(checkpoint, 'resnet34')).rejects.toThrow(/does not fit this model.*is missing/);
  });

  test('is refused when it is newer, foreign, incomplete or cut short', async () => {
    const newer = (_, metadata) => Object.assign(metadata, { det: '{"formatVersion":2}' });
    await expect(loadDetector(await rewritten(newer))).rejects.toThrow(/format version 2.*Upgrade/);
    await expect(loadDetector(await rewritten((_, metadata) => delete metadata.det))).rejects.toThrow(
      /not a det checkpoint/,
    );
    await expect(
      loadDetector(await rewritten((tensors) => tensors.delete('neck.top.0.bias'))),
    ).rejects.toThrow(/neck\.top\.0\.bias must be f32\[16\]/);
    const short = join(folder, 'short.safetensors');
    await writeFile(short, (await readFile(checkpoint)).subarray(0, -100));
    await expect(loadDetector(short)).rejects.toThrow(/short\.safetensors/);
  });
});

test('wrong names and options are refused with what would be right', async () => {
  await expect(createDetector('retinanet', options)).rejects.toThrow(
    /no model named 'retinanet'.*retinanet-\*-fpn/,
  );
  await expect(
    createDetector('retinanet-resnet18-fpn', { ...options, config: { chanels: 8 } }),
  ).rejects.toThrow(/chanels.*channels/);
  await expect(createDetector('retinanet-resnet18-fpn', { ...options, classes: ['a', 'a'] })).rejects.toThrow(
    /names that differ/,
  );
  await expect(
    createDetector('retinanet-resnet18-fpn', { ...options, config: { backbone: 'resnet50' } }),
  ).rejects.toThrow(/retinanet-resnet18-fpn fixes `backbone`/);
  await expect(loadDetector('retinanet-resnet18-fpn', { architecture: retinaNet })).rejects.toThrow(
    /has its own architecture/,
  );
  await expect(loadDetector(listModels()[0].name)).rejects.toThrow(/without trained weights/);
});
