// The fixtures are a random cascade with trees and tilted features, and OpenCV's results: tools/fixtures/cascade.py.
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { loadImage } from '@det/core';
import { describe, expect, test } from 'vitest';
import { createDetector } from '../../import/create.ts';
import { scratch } from '../../import/darknet/fixtures/scratch.ts';
import { loadDetector } from '../../import/load.ts';

const fixture = (name: string) => fileURLToPath(new URL(`fixtures/${name}`, import.meta.url));
const [picture, cascade] = ['picture.png', 'present.xml'].map(fixture);
const cases = JSON.parse(readFileSync(fixture('opencv.json'), 'utf8'));
const text = readFileSync(cascade, 'utf8');

describe.each(['present.xml', 'older.xml'])('%s', (name) => {
  test.each(cases)(
    "gives OpenCV's boxes and counts at scaleFactor $scaleFactor and minNeighbors $minNeighbors",
    async ({ scaleFactor, minNeighbors, minSize, maxSize, found }) => {
      const config = { scaleFactor, minSize: minSize?.[0], maxSize: maxSize?.[0] };
      const detector = await loadDetector(fixture(name), { config });
      const { detections } = await detector.detect(picture, { threshold: minNeighbors / (minNeighbors + 3) });
      const rows = detections.map(({ box, score }) => [
        ...Object.values(box),
        Math.round((3 * score) / (1 - score)),
      ]);
      expect(found.length).toBeGreaterThanOrEqual(20);
      expect(rows.sort()).toEqual(found.toSorted());
    },
  );
});

test('its class is named after the file, and a checkpoint gives the same on any number of threads', async () => {
  const detector = await loadDetector(scratch('haarcascade_eye.XML', text));
  const expected = await detector.detect(picture);
  expect(expected.detections.map(({ label }) => label)).toEqual(cases[0].found.map(() => 'eye'));
  const saved = scratch('saved.safetensors');
  await detector.save(saved);
  for (const threads of [1, 3])
    expect(await (await loadDetector(saved, { threads })).detect(picture)).toEqual(expected);
  expect((await loadDetector(cascade, { names: ['spot'] })).classes).toEqual(['spot']);
});

test('an image gives the same in a batch, and the best within a limit', async () => {
  const [detector, { pixels }] = [await loadDetector(cascade), await loadImage(picture)];
  const images = [pixels, { ...pixels, height: 165, data: pixels.data.subarray(6 * 3 * pixels.width) }];
  const alone = [await detector.detect(images[0]), await detector.detect(images[1])];
  detector.maxBatch = 4;
  expect(await detector.detect([...images, ...images, ...images])).toEqual([...alone, ...alone, ...alone]);
  expect((await detector.detect(pixels, { maxDetections: 3 })).detections).toEqual(
    alone[0].detections.slice(0, 3),
  );
});

test('finds nothing in an image that is plain or smaller than the window, or before it is trained', async () => {
  const detector = await loadDetector(cascade);
  for (const [width, height] of [
    [1, 1],
    [13, 200],
    [14, 11],
    [10_000, 20],
  ]) {
    const data = new Uint8Array(3 * width * height).fill(90);
    expect((await detector.detect({ width, height, data }, { threshold: 0 })).detections).toEqual([]);
  }
  const untrained = await createDetector('viola-jones', { classes: ['cell'] });
  expect((await untrained.detect(picture, { threshold: 0 })).detections).toEqual([]);
});

test('takes a byte-order mark, CRLF and a comment that is not UTF-8', async () => {
  const bytes = Buffer.from(
    `\xef\xbb\xbf${text.replace('By', 'Castrillón').replaceAll('\n', '\r\n')}`,
    'latin1',
  );
  const { detections } = await (await loadDetector(scratch('saved.xml', bytes))).detect(picture);
  expect(detections).toHaveLength(cases[0].found.length);
});

test.each([
  ['LBP', text.replace('HAAR', 'LBP'), /cascade of LBP features, and det reads only Haar's/],
  ['other XML', '<annotation><size/></annotation>', /not one of OpenCV's cascades/],
  ['a cut file', text.slice(0, 900), /not valid XML/],
  ['an empty file', '', /not valid XML/],
  [
    'a decimal comma',
    text.replace(/(<stageThreshold>-?\d)\./, '$1,'),
    /line 7: expected a number but found "-?\d,/,
  ],
  ['a feature outside', text.replace(/<rects><_>\d+/, '<rects><_>14'), /not on the window's pixels/],
  ['a missing feature', text.replace(/<internalNodes>0 -1 \d+/, '<internalNodes>0 -1 999'), /no feature 999/],
  ['a missing leaf', text.replace('<internalNodes>0 -1', '<internalNodes>0 -2'), /no leaf 2/],
  ['a missing node', text.replace('<internalNodes>0 -1', '<internalNodes>0 1'), /no node 1 after node 0/],
  ['a huge window', text.replace('<width>14', '<width>999'), /999×11, and det takes sides of 3 to 128/],
])('refuses %s', async (_, contents, message) => {
  await expect(loadDetector(scratch('bad.xml', contents))).rejects.toThrow(message);
});

test('refuses to group what a cascade that passes everything finds in a large image', async () => {
  const open = text.replaceAll(/<stageThreshold>[^<]*/g, '<stageThreshold>-99');
  const detector = await loadDetector(scratch('open.xml', open));
  const data = Uint8Array.from({ length: 3 * 1200 * 1200 }, (_, at) => (Math.floor(at / 3) % 2) * 255);
  await expect(detector.detect({ width: 1200, height: 1200, data })).rejects.toThrow(/damaged or too weak/);
});

test('refuses a missing file, the GPU, and weights besides', async () => {
  await expect(loadDetector('missing.xml')).rejects.toThrow(/^missing.xml: cannot be read/);
  await expect(loadDetector(cascade, { device: 'cuda' })).rejects.toThrow(/only on the CPU/);
  await expect(loadDetector('viola-jones', { weights: cascade })).rejects.toThrow(/Pass it as the model/);
  await expect(createDetector('viola-jones', { classes: ['a'], weights: 'imagenet' })).rejects.toThrow(
    /no backbone/,
  );
});
