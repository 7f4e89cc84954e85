// The entry takes onnxruntime-node as well, so all but the decoding of images is tried here. examples/browser has a page's test.
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { loadImage, type Pixels } from '@det/core';
import { build } from 'esbuild';
import * as runtime from 'onnxruntime-node';
import { afterAll, afterEach, beforeAll, expect, test, vi } from 'vitest';
import { findMissing } from '../export/agreement.ts';
import { exportOnnx } from '../export/index.ts';
import { createDetector } from '../import/create.ts';
import type { Detector } from '../inference/detector.ts';
import { loadOnnxDetector } from './index.ts';

const here = (path: string): string => fileURLToPath(new URL(path, import.meta.url));
const folder = mkdtempSync(join(tmpdir(), 'det-browser-'));
const options = { runtime, intraOpNumThreads: 1 };
let detector: Detector;
let photo: Pixels;
let file: Uint8Array;

beforeAll(async () => {
  const config = { stemChannels: 8, channels: 8, depth: 1 };
  const task = {
    classes: ['root', 'leaf'],
    size: 64,
    weights: 'none',
    precision: 'f32',
    threads: 1,
  } as const;
  detector = await createDetector('retinanet-resnet18-fpn', { ...task, config });
  detector.network.pathOf = (classId) => [0, 1].slice(0, classId + 1);
  detector.threshold = 0;
  photo = (await loadImage(here('../export/fixtures/coffee.jpg'))).pixels;
  const imageSize = { width: photo.width, height: photo.height };
  await exportOnnx(detector, join(folder, 'model.onnx'), { check: false, imageSize });
  file = readFileSync(join(folder, 'model.onnx'));
});
afterEach(() => vi.unstubAllGlobals());
afterAll(() => rmSync(folder, { recursive: true }));

test('the built entry bundles for a browser, without Node, sharp or the addon', async () => {
  const entryPoints = [here('../../dist/browser/index.js')];
  const { metafile } = await build({
    entryPoints,
    bundle: true,
    format: 'esm',
    write: false,
    metafile: true,
  });
  const inputs = Object.keys(metafile.inputs).join('\n');
  expect(inputs).toMatch(/munkres/);
  expect(inputs).not.toMatch(/sharp|native/);
});

test("gives detect's result, from pixels that change after the call and a detector that is disposed of", async () => {
  const loaded = await loadOnnxDetector(new Blob([file]), options);
  const own = { ...photo, data: new Uint8Array(photo.data) };
  const calls = [loaded.detect(own), loaded.detect(own, { threshold: 1 })];
  own.data.fill(0);
  loaded.dispose();
  const [{ detections, ...size }, none] = await Promise.all(calls);
  const expected = (await detector.detect(photo)).detections;
  expect(size).toEqual({ width: photo.width, height: photo.height });
  expect(detections.length).toBeGreaterThanOrEqual(20);
  expect(findMissing(expected, detections, photo).missing).toEqual([]);
  const names = (list: typeof expected) => new Set(list.map(({ label, path }) => `${label}: ${path}`));
  expect(names(detections)).toEqual(names(expected));
  expect(none.detections).toEqual([]);
  await expect(loaded.detect(photo)).rejects.toThrow(/disposed of/);
});

test('refuses a wrong image or option, and goes on', async () => {
  const loaded = await loadOnnxDetector(file, options);
  const dot = { width: 1, height: 1, data: new Uint8Array(3) };
  await expect(loaded.detect(dot)).rejects.toThrow(/takes only images of \d+×\d+, not 1×1/);
  await expect(loaded.detect({ ...dot, data: new Uint8Array(4) })).rejects.toThrow(/need 3 bytes each/);
  await expect(loaded.detect(photo, { threshold: 50 })).rejects.toThrow(/at most 1 for threshold/);
  expect((await loaded.detect(photo)).detections).not.toEqual([]);
  await expect(loadOnnxDetector(file, {} as never)).rejects.toThrow(/onnxruntime-web's module for runtime/);
});

test.each([
  ['a missing file', () => new Response('', { status: 404 }), 'download-failed'],
  ["a site's index page", () => new Response('<!doctype html><title>App</title>'), 'bad-file'],
  ['an empty file', () => new Response(''), 'bad-file'],
  ['half a file', () => new Response(file.subarray(0, file.length >> 1)), 'bad-file'],
])('names the address of %s', async (_, respond, code) => {
  vi.stubGlobal('fetch', async () => respond());
  await expect(loadOnnxDetector('/pets.onnx', options)).rejects.toMatchObject({
    code,
    message: expect.stringContaining('/pets.onnx'),
  });
});
