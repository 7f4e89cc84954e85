// tools/checks/browser.mjs runs more models on more providers.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { loadImage } from '@det/core';
import { createDetector, drawDetections, exportOnnx } from '@det/models';
import { expect, onTestFinished, test } from 'vitest';
import { findMissing } from '../../packages/models/src/export/agreement.ts';
import { resizePixels } from '../../packages/models/src/inference/resize-pixels.ts';
import { inEachBrowser } from '../../tools/browsers/browsers.ts';
import { example } from '../fixtures/example.ts';

const photo = fileURLToPath(new URL('../../packages/models/src/export/fixtures/coffee.jpg', import.meta.url));

inEachBrowser(
  (visit) => {
    test("the page gives det's boxes and masks from an exported file", async () => {
      const { path, script } = example('browser');
      const detector = await createDetector('mask-rcnn-resnet18-fpn', {
        classes: ['cup', 'spoon'],
        size: 64,
        weights: 'none',
        precision: 'f32',
        config: { stemChannels: 8, channels: 8, headWidth: 16, proposals: 30, maskChannels: 8, maskDepth: 1 },
      });
      detector.threshold = 0;
      await exportOnnx(detector, path('model.onnx'), { check: false });
      const { pixels } = await loadImage(photo);
      await drawDetections(pixels, [], path('photo.png'));
      const { detections, ...size } = await detector.detect(pixels);

      const child = spawn(process.execPath, [script, '0']);
      onTestFinished(() => void child.kill());
      const [url] = /http\S+/.exec((await once(child.stdout, 'data'))[0]);
      const { page, requests } = await visit(url);
      const choose = async (input: string, file: string) => {
        await page.setInputFiles(input, file);
        await page.waitForSelector('#model:enabled');
        return page.textContent('output');
      };

      expect(await choose('#model', photo)).toMatch(/not a whole ONNX file/);
      expect(await choose('#model', path('model.onnx'))).toBe('Loaded mask-rcnn-resnet18-fpn.');
      expect(await choose('#media', path('model.onnx'))).toMatch(/^Cannot read the image/);
      expect(await choose('#media', path('photo.png'))).toBe(`Found ${detections.length}.`);
      const found = JSON.parse(await page.textContent('pre'));
      expect(found).toMatchObject(size);
      expect(detections.filter(({ mask }) => mask).length).toBeGreaterThanOrEqual(20);
      expect(findMissing(detections, found.detections, size).missing).toEqual([]);

      // So large a picture is shrunk first, with the browser's filter, which changes what an untrained model finds.
      const large = { width: 5 * size.width, height: 5 * size.height };
      await drawDetections(await resizePixels(pixels, large), [], path('large.png'));
      await choose('#media', path('large.png'));
      const shrunk = JSON.parse(await page.textContent('pre'));
      expect(shrunk).toMatchObject(large);
      expect(shrunk.detections[0].mask.size).toEqual([large.height, large.width]);
      expect(Math.max(...shrunk.detections.map(({ box }) => box.x2))).toBeCloseTo(large.width);
      expect(requests.filter((request) => !request.startsWith(url))).toEqual([]);
    });
  },
  ['Chromium'],
);
