import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { delimiter, join } from 'node:path';
import { loadImage, maskFromPixels } from '@det/core';
import { type Browser, chromium } from 'playwright-core';
import sharp from 'sharp';
import { afterAll, beforeEach, expect, onTestFinished, test } from 'vitest';
import { start } from './fixtures/serving.ts';
import { createService } from './service.ts';

const classes = ['<script>f()</script>', '"><img src=x onerror=f()>', 'W'.repeat(300)];

/** It finds an image's red pixels, as each class in turn, so the page's drawing can be checked against the photo. */
const redDetector = {
  name: '</title><u>',
  classes,
  threshold: 0.5,
  async detect(input, { threshold }) {
    if (Array.isArray(input)) return [];
    const { width, height, pixels, damaged } = await loadImage(input);
    const data = new Uint8Array(width * height).map(
      (_, at) => +(pixels.data[3 * at] - pixels.data[3 * at + 1] > 128),
    );
    const [first, last] = [data.indexOf(1), data.lastIndexOf(1)];
    const box = {
      x1: first % width,
      y1: Math.floor(first / width),
      x2: (last % width) + 1,
      y2: Math.ceil(last / width),
    };
    const mask = maskFromPixels({ width, height, data });
    const detections = [0.9, 0.505, 0.2].map((score, classId) => ({
      label: classes[classId],
      classId,
      score,
      box,
      mask,
    }));
    return { width, height, damaged, detections: detections.filter(({ score }) => score > threshold) };
  },
};

/** Stored as 480 × 320, with a red patch near one corner. */
async function photo(format = 'jpeg', orientation = 1) {
  const patch = { create: { width: 128, height: 64, channels: 3, background: '#f00' } };
  const buffer = await sharp({ create: { width: 480, height: 320, channels: 3, background: '#fff' } })
    .composite([{ input: patch, left: 32, top: 48 }])
    .withMetadata({ orientation })
    .toFormat(format, { quality: 100 })
    .toBuffer();
  return { name: `photo.${format}`, mimeType: `image/${format}`, buffer };
}

const executablePath = (process.env.PATH ?? '')
  .split(delimiter)
  .flatMap((folder) => ['chromium', 'chromium-browser', 'google-chrome'].map((name) => join(folder, name)))
  .find((path) => existsSync(path));
let browser: Browser | undefined;
beforeEach(({ skip }) => skip(!executablePath, 'There is no Chromium on PATH.'));
afterAll(() => browser?.close());

async function visit(url, options = {}) {
  const args = ['--disable-gpu', '--disable-quic', '--use-fake-device-for-media-stream'];
  browser ??= await chromium.launch({ executablePath, args });
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, ...options });
  onTestFinished(() => page.close());
  const [requests, complaints]: string[][] = [[], []];
  page.on('request', (request) => requests.push(request.url()));
  page.on('console', (message) => complaints.push(message.text()));
  page.on('pageerror', (error) => complaints.push(error.message));
  await page.goto(url);
  const choose = async (file, outcome = '#status:has-text("pixels")') => {
    await page.locator('#choose:enabled').waitFor();
    await page.setInputFiles('#file', file);
    await page.locator(outcome).waitFor();
  };
  const uploads = () => requests.filter((address) => address.includes('/detect')).length;
  return { page, requests, complaints, choose, uploads };
}

/** Runs in the page. Where the red patch, the mask and the first box are on the screen. */
function measure() {
  const extent = (id, isSet) => {
    const canvas = document.getElementById(id);
    const { width, height } = canvas;
    const { data } = canvas.getContext('2d').getImageData(0, 0, width, height);
    const set = new Uint8Array(width * height).map((_, at) => isSet(data.subarray(4 * at, 4 * at + 4)));
    const [first, last] = [set.indexOf(1), set.lastIndexOf(1)];
    const shown = canvas.getBoundingClientRect();
    const toScreen = (at) => [
      shown.left + ((at % width) * shown.width) / width,
      shown.top + (Math.floor(at / width) * shown.height) / height,
    ];
    return [...toScreen(first), ...toScreen(last)];
  };
  const { left, top, right, bottom } = document.querySelector('#boxes i').getBoundingClientRect();
  return {
    patch: extent('photo', ([red, green]) => red - green > 128),
    mask: extent('masks', (pixel) => pixel[3] > 128),
    box: [left, top, right, bottom],
  };
}

async function expectLinedUp(page) {
  const { patch, mask, box } = await page.evaluate(measure);
  expect(patch[2] - patch[0]).toBeGreaterThan(30);
  for (const drawn of [mask, box]) {
    expect(Math.max(...drawn.map((edge, at) => Math.abs(edge - patch[at])))).toBeLessThan(4);
  }
}

test.each([
  [360, 'dark'],
  [1280, 'light'],
])('at %i px, %s, the keyboard chooses a photo and moves the slider', async (width, colorScheme) => {
  const { server } = await start(redDetector);
  const { page, requests, complaints, uploads } = await visit(server.url, {
    viewport: { width, height: 800 },
    colorScheme,
  });
  const press = async (key, times) => {
    for (let time = 0; time < times; time++) await page.keyboard.press(key);
  };
  const listed = () => page.locator('#classes bdi').allTextContents();
  const chooser = page.waitForEvent('filechooser');
  await page.locator('#choose:enabled').waitFor();
  await press('Tab', 2);
  await press('Enter', 1);
  await (await chooser).setFiles(await photo());
  await page.getByText('2 objects').waitFor();
  expect(await listed()).toEqual(classes.slice(0, 2));
  await expectLinedUp(page);

  await press('Tab', 2);
  await press('ArrowRight', 1);
  expect(await page.locator('#threshold-value').textContent()).toBe('0.51');
  expect(await page.locator('#boxes span').allTextContents()).toEqual([`${classes[0]}0.90`]);
  await press('Home', 1);
  expect(await listed()).toEqual(classes);
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(width);
  expect(await page.locator('body script, img, u, [onerror]').count()).toBe(0);
  await press('End', 1);
  expect(await page.locator('#status b').textContent()).toBe('0 objects');

  expect(uploads()).toBe(1);
  expect(requests.filter((address) => !address.startsWith(server.url))).toEqual([]);
  expect(complaints).toEqual([]);
});

test('boxes and masks line up with a photo that EXIF turns or mirrors', async () => {
  const { server } = await start(redDetector);
  const { page, choose } = await visit(server.url);
  for (const [format, orientation] of [
    ['jpeg', 2],
    ['jpeg', 3],
    ['jpeg', 6],
    ['jpeg', 7],
    ['png', 8],
    ['webp', 6],
    ['tiff', 5],
  ]) {
    await choose(await photo(format, orientation));
    await expectLinedUp(page);
    expect(await page.locator('#status').textContent()).toContain(
      orientation > 4 ? '320 × 480' : '480 × 320',
    );
  }
});

test('the page shows a 12-bit or transparent picture as the detector sees it', async () => {
  const { server } = await start(redDetector);
  const { page, choose, complaints } = await visit(server.url);
  const { data, width, height } = (await loadImage((await photo('png')).buffer)).pixels;
  const twelveBits = Uint16Array.from(data, (value) => value << 4);
  const onBlack = Uint8Array.from({ length: 4 * width * height }, (_, at) =>
    at % 4 === 0 || at % 4 === 3 ? 255 - data[3 * (at >> 2) + 1] : 0,
  );
  for (const image of [
    sharp(twelveBits, { raw: { width, height, channels: 3 } }).toColourspace('rgb16'),
    sharp(onBlack, { raw: { width, height, channels: 4 } }),
  ]) {
    await choose({ name: 'a.png', mimeType: 'image/png', buffer: await image.png().toBuffer() });
    await expectLinedUp(page);
    const corner = "[...document.getElementById('photo').getContext('2d').getImageData(0, 0, 1, 1).data]";
    expect(await page.evaluate(corner)).toEqual([255, 255, 255, 255]);
  }
  const { buffer, ...jpeg } = await photo();
  const cut = Buffer.concat([buffer.subarray(0, -200), buffer.subarray(-2)]);
  await choose({ ...jpeg, buffer: cut }, '#status:has-text("damaged")');
  expect(complaints.filter((text) => !text.includes('willReadFrequently'))).toEqual([]);
});

test('a dropped photo works under a prefix, and each failure is explained', async () => {
  const service = await createService(redDetector, { maxBytes: 100_000 });
  const host = createServer((request, response) => {
    request.url = request.url.replace(/^\/det\/?|^/, '/');
    service.listener(request, response);
  }).listen(0, '127.0.0.1');
  const stop = () => host.close().closeAllConnections();
  onTestFinished(stop);
  await once(host, 'listening');
  const { page, choose } = await visit(`http://127.0.0.1:${host.address().port}/det`);
  const fails = (name, buffer, cause) =>
    choose({ name, mimeType: 'image/jpeg', buffer }, `#error:has-text("${cause}")`);

  await fails('<u>.jpg', Buffer.from('text'), '<u>.jpg: It is not a photo');
  await fails('cut.jpg', (await photo()).buffer.subarray(0, 900), 'truncated or corrupt');
  await fails('large.jpg', Buffer.alloc(100_001), 'over the limit of 0.1 MB');
  const { buffer } = await photo();
  const dataTransfer = await page.evaluateHandle(
    (bytes) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([new Uint8Array(bytes)], 'photo'));
      return transfer;
    },
    [...buffer],
  );
  await page.dispatchEvent('#stage', 'drop', { dataTransfer });
  await page.getByText('2 objects').waitFor();
  expect(await page.locator('#error').isVisible()).toBe(false);

  await page.context().grantPermissions([]);
  await page.click('#camera');
  await page.getByText('The camera is blocked').waitFor();
  stop();
  await fails('photo.jpg', buffer, 'The server does not answer');
  expect(await page.locator('#picture').isVisible()).toBe(false);
});

test('the camera sends frame after frame, until it is stopped', async () => {
  const { server } = await start(redDetector);
  const { page, complaints, uploads } = await visit(server.url, { permissions: ['camera'] });
  await page.evaluate(() => {
    const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
    navigator.mediaDevices.getUserMedia = async (wishes) => (globalThis.stream = await open(wishes));
  });
  await page.getByRole('button', { name: 'Use the camera' }).click();
  await expect.poll(uploads, { timeout: 60_000 }).toBeGreaterThan(2);
  await page.getByRole('button', { name: 'Stop the camera' }).click();
  expect(await page.evaluate('stream.active')).toBe(false);
  expect(await page.locator('#status').textContent()).toMatch(/^2 objects1280 × \d+ pixels/);
  await page.locator('#threshold').fill('0.1');
  expect(await page.locator('#classes li').count()).toBe(3);
  expect(complaints).toEqual([]);
});

test('a page of another origin cannot post to it', async () => {
  const { server, metric } = await start(redDetector);
  const other = createServer((_, response) => response.end('another page')).listen(0, '127.0.0.1');
  onTestFinished(() => other.close().closeAllConnections());
  await once(other, 'listening');
  const { page } = await visit(`http://127.0.0.1:${other.address().port}`);
  await page.evaluate(
    (url) => fetch(url, { method: 'POST', body: 'GIF8', mode: 'no-cors' }).catch(String),
    `${server.url}/detect`,
  );
  expect(await metric('det_requests_total{status="403"}')).toBe(1);
});
