import { getEventListeners } from 'node:events';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { cpuPaths, ImageError, Random, readSafetensors, writeSafetensors } from '@det/core';
import { addon } from '@det/native';
import sharp from 'sharp';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { retinaNet } from '../detectors/retinanet/retinanet.ts';
import { createDetector } from '../import/create.ts';
import { listModels } from '../import/importers.ts';
import { loadDetector } from '../import/load.ts';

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

  describe('the limit on detections', () => {
    const image = noise(128, 128);
    const all = { threshold: 0, maxDetections: Infinity };

    test('is reported exactly when it cuts', async () => {
      const { detections } = await detector.detect(image, everything);
      const threshold = (detections[9].score + detections[10].score) / 2;
      const detect = (maxDetections) => detector.detect(image, { threshold, maxDetections });
      expect(await detect(10)).toEqual({ width: 128, height: 128, detections: detections.slice(0, 10) });
      expect(await detect(9)).toMatchObject({ detections: detections.slice(0, 9), truncated: true });
    });

    test('is lifted by Infinity, and so is that on the candidates', async () => {
      const whole = await detector.detect(image, { ...all, nms: 1 });
      // The finest level alone has 1,152 scores, and usually gives 1,000 candidates.
      expect(whole.detections.length).toBeGreaterThan(1400);
      expect(whole).toEqual(await detector.detect(image, { threshold: 0, nms: 1, maxDetections: 5000 }));
      expect(whole).not.toHaveProperty('truncated');
      const usual = await detector.detect(image, { threshold: 0, nms: 1 });
      expect(usual).toMatchObject({
        detections: whole.detections.slice(0, usual.detections.length),
        truncated: true,
      });
    });

    test('is reported when the candidates overflow, though NMS leaves few', async () => {
      const { detections, truncated } = await detector.detect(image, { threshold: 0, nms: 0 });
      expect([detections.length < 300, truncated]).toEqual([true, true]);
      expect(await detector.detect(image, { ...all, nms: 0 })).not.toHaveProperty('truncated');
    });

    test.each([{ tile: true }, { flip: true }, { vote: true }])(
      'is reported and lifted with %o',
      async (more) => {
        expect(await detector.detect(image, { ...everything, ...more })).toMatchObject({ truncated: true });
        expect(await detector.detect(image, { ...all, ...more })).not.toHaveProperty('truncated');
      },
    );
  });

  test('orders tied scores by their anchors and classes, on every CPU path and in a batch', async () => {
    const results = [];
    for (const [index, path] of cpuPaths.entries()) {
      vi.stubEnv('DET_CPU_PATH', path);
      const blank = await createDetector('retinanet-resnet18-fpn', { ...options, threads: 1 + index });
      for (const variable of blank.network.variables().values())
        await variable.set(new Float32Array(variable.size));
      blank.maxBatch = 2;
      results.push(
        ...(await blank.detect(Array(3).fill(noise(64, 64)), { threshold: 0, nms: 1, maxDetections: 144 })),
      );
    }
    vi.unstubAllEnvs();
    expect(results).toEqual(results.map(() => results[0]));
    const { detections } = results[0];
    expect(detections.map(({ score, classId }) => [score, classId])).toEqual(
      Array.from({ length: 144 }, (_, at) => [0.5, at % 2]),
    );
    // A cell has 9 anchors for each of the 2 classes, and the first row has 8 cells, 8 pixels apart.
    const rights = detections.filter((_, at) => at % 18 === 0).map(({ box }) => box.x2);
    expect(rights).toEqual(rights.map((_, cell) => Math.min(rights[0] + 8 * cell, 64)));
  });

  test('names bad input, and goes on working', async () => {
    await expect(detector.detect(join(folder, 'absent.jpg'))).rejects.toThrow(/absent\.jpg/);
    await expect(detector.detect({ ...noise(4, 4), width: 5 })).rejects.toThrow(/expected 60 bytes/);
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

describe('concurrent calls', () => {
  /** A detector that batches, and the number of images in each native call that it has made. */
  async function watched() {
    const own = await loadDetector(checkpoint);
    own.maxBatch = 8;
    const run = vi.spyOn(addon, 'run');
    onTestFinished(() => run.mockRestore());
    // Besides its images, a call has their placements and the threshold. A call with no inputs packs weights.
    const batches = () =>
      run.mock.calls.map(([, inputs]) => inputs.length - 2).filter((images) => images > 0);
    return { own, batches };
  }
  const encode = ({ data, width, height }) =>
    sharp(data, { raw: { width, height, channels: 3 } })
      .png({ compressionLevel: 0 })
      .toBuffer();

  test.each(['pixels', 'bytes'])(
    'of 100 get their own results, though they share one buffer of %s',
    async (form) => {
      const images = [0, 1, 2, 3].map((seed) => noise(48, 40, seed));
      const expected = [];
      for (const image of images) expected.push(await detector.detect(image, everything));
      expect(expected[0]).not.toEqual(expected[1]);
      const contents =
        form === 'bytes' ? await Promise.all(images.map(encode)) : images.map(({ data }) => data);
      const { own } = await watched();
      const shared = Buffer.from(contents[0]);
      const calls = Array.from({ length: 100 }, (_, call) => {
        shared.set(contents[call % 4]);
        return own.detect(form === 'bytes' ? shared : { width: 48, height: 40, data: shared }, everything);
      });
      shared.fill(0);
      // The event loop is free while they run, so it sees them end a few at a time.
      let ended = 0;
      for (const call of calls) call.then(() => ended++);
      const seen = new Set();
      while (ended < 100) seen.add(await setImmediate(ended));
      expect(seen.size).toBeGreaterThan(2);
      expect(await Promise.all(calls)).toEqual(calls.map((_, call) => expected[call % 4]));
    },
  );

  test('share batches only with their like, which changes no result, and a bad image fails alone', async () => {
    const calls = Array.from({ length: 48 }, (_, call) => [
      call === 20 ? Buffer.from('<html>') : noise(100 + call, call % 8 ? 100 : 30, call),
      { ...everything, ...{ 1: { threshold: 0.0101 }, 2: { nms: 0.9 }, 3: { maxDetections: 3 } }[call % 12] },
    ]);
    const alone = [];
    for (const call of calls) alone.push(...(await Promise.allSettled([detector.detect(...call)])));
    expect(alone.filter(({ status }) => status === 'rejected')).toHaveLength(1);
    const { own, batches } = await watched();
    expect(await Promise.allSettled(calls.map((call) => own.detect(...call)))).toEqual(alone);
    expect(batches().reduce((sum, images) => sum + images)).toBe(47);
    expect(batches()[0]).toBe(1);
    expect(batches()).toContain(8);
  });

  test('that are aborted reject before their turn, run nothing, and leave no listener', async () => {
    const { own, batches } = await watched();
    const controller = new AbortController();
    const { signal } = controller;
    await own.detect(noise(64, 64), { signal });
    expect(getEventListeners(signal, 'abort')).toEqual([]);
    let ended = 0;
    const kept = Array.from({ length: 30 }, () => own.detect(noise(64, 64)).then(() => ended++));
    const dropped = Array.from({ length: 30 }, () => own.detect(noise(64, 64), { signal }).catch(String));
    controller.abort('gone');
    expect(await Promise.all(dropped)).toEqual(Array(30).fill('gone'));
    expect(ended).toBe(0);
    await expect(own.detect(noise(64, 64), { signal })).rejects.toBe('gone');
    await Promise.all([...kept, own.detect(noise(64, 64))]);
    expect(batches().reduce((sum, images) => sum + images)).toBe(32);
  });

  test('stop between tiles once they are aborted', async () => {
    const { own, batches } = await watched();
    const controller = new AbortController();
    const call = own.detect(noise(1000, 1000), { tile: true, signal: controller.signal });
    while (batches().length === 0) await setImmediate();
    controller.abort();
    await expect(call).rejects.toMatchObject({ name: 'AbortError' });
    const started = batches().length;
    await own.detect(noise(64, 64));
    expect(batches().slice(started)).toEqual([1]);
  });
});

test.each([
  ['retinanet-resnet18-fpn', config, false],
  ['retinanet-resnet18-fpn', config, 32],
  ['fast-rcnn-resnet18', { stemChannels: 4, headWidth: 16, proposals: 5 }, false],
])(
  '%s (%#) refuses bad images with an ImageError, and a large one before decoding it',
  async (name, own, tile) => {
    const model = await createDetector(name, { ...options, config: own });
    const pixels = noise(50, 40);
    const whole = await sharp(pixels.data, { raw: { width: 50, height: 40, channels: 3 } })
      .png()
      .toBuffer();
    const cut = whole.subarray(0, 1000);
    const reasonOf = (input, maxPixels) =>
      model.detect(input, { maxPixels, tile }).then(
        () => 'none',
        (error) => error instanceof ImageError && error.reason,
      );
    const reasons = (inputs, maxPixels) => Promise.all(inputs.map((input) => reasonOf(input, maxPixels)));
    expect(await reasons([pixels, whole], 2000)).toEqual(['none', 'none']);
    expect(await reasons([pixels, whole, cut], 1999)).toEqual(Array(3).fill('too-large'));
    const bad = [cut, Buffer.alloc(0), join(folder, 'absent.jpg'), { ...pixels, width: 3 }, undefined];
    expect(await reasons(bad, 2000)).toEqual(Array(5).fill('unreadable'));
  },
);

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
    await expect(loadDetector(checkpoint, { names: ['one', 'one'] })).rejects.toThrow(/lists 'one' twice/);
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
    const newer = (_, metadata) => Object.assign(metadata, { det: '{"formatVersion":3}' });
    await expect(loadDetector(await rewritten(newer))).rejects.toThrow(/format version 3.*Upgrade/);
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
