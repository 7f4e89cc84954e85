import { readdirSync, readFileSync } from 'node:fs';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import sharp from 'sharp';
import { afterAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { createDetector } from './create.ts';
import { loadDetector } from './load.ts';
import { withClasses } from './transfer.ts';

const folder = await mkdtemp(join(tmpdir(), 'det-inputs-'));
afterAll(() => rm(folder, { recursive: true }));
const config = { stemChannels: 4, channels: 8, depth: 1 };
const detector = await createDetector('retinanet-resnet18-fpn', {
  classes: ['a'],
  size: 64,
  weights: 'none',
  config,
});
const checkpoint = join(folder, 'm #1.safetensors');
await detector.save(checkpoint);

const size = { width: 48, height: 32 };
const rgba = Uint8ClampedArray.from({ length: 48 * 32 * 4 }, (_, at) => (at * at) % 251);
const png = new Uint8Array(
  await sharp(rgba, { raw: { ...size, channels: 4 } })
    .png()
    .toBuffer(),
);
const options = { threshold: 0, maxDetections: 5 };
const expected = await detector.detect(png, options);

describe('detect', () => {
  test('gives the same for a Blob, an ArrayBuffer, a file URL and RGBA pixels, which may change at once', async () => {
    const url = pathToFileURL(join(folder, 'é %41.png'));
    await writeFile(url, png);
    const [{ buffer }, data] = [png.slice(), rgba.slice()];
    const results = detector.detect([new Blob([png]), buffer, url, url.href, { ...size, data }], options);
    new Uint8Array(buffer).fill(0);
    data.fill(0);
    expect(expected.detections).toHaveLength(5);
    expect(await results).toEqual(Array(5).fill(expected));
  });

  test.each([
    [new Blob([]), /empty/],
    [new ArrayBuffer(0), /empty/],
    [new URL('data:,a'), /only file: URLs/],
    [pathToFileURL(join(folder, 'gone.png')), /gone.png.*does not exist/],
    [{ ...size, data: rgba.subarray(1) }, /expected 4608 bytes/],
  ])('refuses bad input %#', async (input, cause) => {
    await expect(detector.detect(input)).rejects.toMatchObject({
      name: 'ImageError',
      message: expect.stringMatching(cause),
    });
  });
});

test('loadDetector takes bytes and a file URL, and leaves no file behind', async () => {
  vi.stubEnv('TMPDIR', folder);
  onTestFinished(() => vi.unstubAllEnvs());
  const before = readdirSync(folder);
  const bytes = readFileSync(checkpoint);
  expect(await (await loadDetector(bytes)).detect(png, options)).toEqual(expected);
  for (const model of [new Uint8Array(bytes).buffer, new Blob([bytes]), pathToFileURL(checkpoint)])
    expect((await loadDetector(model)).description).toEqual(detector.description);
  const ultralytics = readFileSync(new URL('ultralytics/fixtures/yolov8n.pt', import.meta.url));
  expect((await loadDetector(ultralytics)).name).toMatch(/^yolov8/);
  await expect(loadDetector(bytes.subarray(0, 999))).rejects.toThrow(
    /the model of 999 bytes: it is truncated/,
  );
  await expect(loadDetector(new URL('data:,a'))).rejects.toThrow('only file: URLs');
  expect(readdirSync(folder)).toEqual(before);
});

test('`using` lets the calls that have begun finish, and refuses later ones', async () => {
  const loaded = await loadDetector(checkpoint);
  function startCalls() {
    using scoped = loaded;
    return Promise.all([scoped.detect(png, options), scoped.detect([png, png], options)]);
  }
  const begun = startCalls();
  for (const method of ['detect', 'save', 'profile', 'propose'])
    await expect(loaded[method](checkpoint)).rejects.toMatchObject({
      code: 'unavailable',
      message: expect.stringMatching(/disposed/),
    });
  expect(await begun).toEqual([expected, [expected, expected]]);
  loaded.dispose();
  expect(await detector.detect(png, options)).toEqual(expected);
});

test('disposing frees the weights and programs at once, and leaves a copy for other classes whole', async () => {
  const loaded = await loadDetector(checkpoint);
  await loaded.detect(png, options);
  const copy = await withClasses(loaded, loaded.classes);
  loaded.dispose();
  const [weight] = loaded.network.variables().values();
  await expect(async () => weight.data()).rejects.toMatchObject({ code: 'unavailable' });
  expect(await copy.detect(png, options)).toEqual(expected);
});
