import { execFile, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, readdir, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { loadImage } from '@det/core';
import sharp from 'sharp';
import { expect, onTestFinished, test } from 'vitest';
import { inEachBrowser } from '../../../tools/browsers/browsers.ts';
import { expectLinedUp, hostileClasses, photo, redDetector } from './fixtures/red-patch.ts';
import { start } from './fixtures/serving.ts';
import { createService } from './service.ts';

const run = promisify(execFile);

async function listen(listener) {
  const host = createServer(listener).listen(0, '127.0.0.1');
  onTestFinished(() => host.close().closeAllConnections());
  await once(host, 'listening');
  return `http://127.0.0.1:${host.address().port}`;
}

/** It asks more often than Playwright's own waits do. */
const until = (page, selector, text) =>
  expect
    .poll(() => page.evaluate((found) => document.querySelector(found)?.textContent, selector), {
      timeout: 60_000,
      interval: 20,
    })
    .toMatch(text);

/** The picture on show, once it has the API's answer. */
async function drawing(page) {
  await until(page, 'body:has(#save-picture[aria-disabled=false]):has(#picture[aria-busy=false]) h1', 'det');
  const url = await page.evaluate("document.getElementById('picture').toDataURL()");
  return Buffer.from(url.split(',')[1], 'base64');
}

async function drop(page, files, type = 'drop') {
  await until(page, '#choose:enabled', 'Choose');
  await page.evaluate(
    ([files, type]) => {
      const transfer = new DataTransfer();
      for (const [name, base64] of files) {
        transfer.items.add(new File([Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0))], name));
      }
      const event = new Event(type, { bubbles: true });
      document.body.dispatchEvent(Object.assign(event, { dataTransfer: transfer, clipboardData: transfer }));
    },
    [files.map(({ name, buffer }) => [name, buffer.toString('base64')]), type],
  );
}

/** Runs in the page. It keeps the captions of the last drawing, each with its place and colour. */
function recordCaptions() {
  const { prototype } = CanvasRenderingContext2D;
  const { drawImage, fillRect, fillText } = prototype;
  let place;
  let colour;
  Object.assign(prototype, {
    drawImage(...values) {
      globalThis.captions = [];
      drawImage.apply(this, values);
    },
    fillRect(...values) {
      place = values;
      colour = this.fillStyle;
      fillRect.apply(this, values);
    },
    fillText(...values) {
      globalThis.captions.push({ text: values[0].replace('\u200e', ''), place, colour });
      fillText.apply(this, values);
    },
  });
}

/** A 12-bit and a transparent form of a photo, which a browser would show black. */
async function deepAndTransparent({ buffer }) {
  const { data, width, height } = (await loadImage(buffer)).pixels;
  const twelveBits = Uint16Array.from(data, (value) => value << 4);
  const onBlack = Uint8Array.from({ length: 4 * width * height }, (_, at) =>
    at % 4 === 0 || at % 4 === 3 ? 255 - data[3 * (at >> 2) + 1] : 0,
  );
  const deep = sharp(twelveBits, { raw: { width, height, channels: 3 } }).toColourspace('rgb16');
  const transparent = sharp(onBlack, { raw: { width, height, channels: 4 } });
  return [
    { name: 'deep.png', buffer: await deep.png().toBuffer(), looksLike: buffer },
    { name: 'transparent.png', buffer: await transparent.png().toBuffer(), looksLike: buffer },
  ];
}

inEachBrowser((visit, browser) => {
  test('on a phone, the keyboard reaches every control, and names stay text', async () => {
    const { server } = await start(redDetector, { modelFile: join('private', '<b>.safetensors') });
    const colorScheme = browser === 'Chromium' ? 'dark' : 'light';
    const { page, requests, complaints } = await visit(server.url, { width: 360, colorScheme });
    const press = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key);
      return page.evaluate('document.activeElement.id || document.activeElement.parentNode.textContent');
    };
    const captions = async () => {
      await drawing(page);
      return page.evaluate('captions');
    };
    const texts = async () => (await captions()).map(({ text }) => text);
    await until(page, '#model', /^<b>\.safetensors \(<\/title><u>\), 3 classes$/);
    await page.evaluate(recordCaptions);
    const chooser = page.waitForEvent('filechooser');
    expect(await press('Tab', 'Tab', 'Enter')).toBe('choose');
    const { buffer, mimeType } = await photo();
    const names = ['<u>.jpg', `=1+1${'W'.repeat(200)}.jpg`];
    await (await chooser).setFiles(names.map((name) => ({ name, mimeType, buffer })));
    expect(await texts()).toEqual([expect.stringMatching(/^<script>f\(\).* 0\.90$/), '=1+1 0.51']);
    expect(await page.title()).toBe('<u>.jpg · <b>.safetensors (</title><u>) · det');

    expect(await press('Tab', 'Tab', 'ArrowRight')).toBe('threshold');
    expect(await texts()).toHaveLength(1);
    await press('Home');
    const places = (await captions()).map(({ place }) => place);
    expect((await texts())[2]).toMatch(/^\.\.\/x"><img.*… 0\.20$/);
    // The three objects have one box, where plain captions would lie on each other.
    const overlap = ([x, y, width, height], [left, top, across, down]) =>
      x < left + across && left < x + width && y < top + down && top < y + height;
    expect(places.map((place) => places.filter((other) => overlap(place, other)).length)).toEqual([1, 1, 1]);
    expect(new Set((await captions()).map(({ colour }) => colour)).size).toBe(3);
    expect(await page.locator('#classes bdi').allTextContents()).toEqual(hostileClasses);

    expect([await press('Tab'), await press('Tab')]).toEqual(['save-picture', 'save-json']);
    expect(await press('Tab', 'ArrowDown')).toContain(names[1]);
    await until(page, '#name', names[1]);
    expect([await press('Tab'), await press('Tab')]).toEqual(['save-all', 'clear']);
    await drawing(page);
    await press('Tab', 'Tab', 'Space');
    expect(await texts()).toEqual(['=1+1 0.51']);
    expect([await press('Tab', 'Tab'), await press('Tab')]).toEqual(['copy-curl', 'copy-fetch']);
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(360);
    expect(await page.locator('body script, u, #model *, [onerror]').count()).toBe(0);

    await page.focus('#clear');
    expect(await press('Enter')).toBe('choose');
    await until(page, '#headline', 'No photo yet');
    expect(requests.filter((address) => !address.startsWith(server.url))).toEqual([]);
    expect(complaints).toEqual([]);
  });

  test("each dropped file gets the API's result and its own picture, or the reason why not", async () => {
    const { server, post } = await start(redDetector, { maxBytes: 200_000 });
    const { page, download } = await visit(server.url, { width: 800 });
    const { buffer } = await photo();
    const sound = [
      ...(await Promise.all([photo('webp', 6), photo('jpeg', 7), photo('png', 8), photo('tiff', 5)])),
      ...(await deepAndTransparent(await photo('png'))),
    ];
    const damaged = {
      name: 'damaged.jpg',
      buffer: Buffer.concat([buffer.subarray(0, -100), buffer.subarray(-2)]),
    };
    const bad = [
      { name: '<u>.jpg', buffer: Buffer.from('text'), cause: '<u>.jpg: It is not a photo' },
      { name: 'cut.jpg', buffer: buffer.subarray(0, 900), cause: 'truncated or corrupt' },
      { name: 'empty.jpg', buffer: Buffer.alloc(0), cause: 'It is empty' },
      { name: 'large.jpg', buffer: Buffer.alloc(200_001), cause: 'over the limit of 0.2 MB' },
    ];
    await drop(page, [...sound, damaged, ...bad]);
    await until(page, '#progress', /^11 photos, 4 failed$/);

    const lines = [];
    for (const { name, buffer } of [...sound, damaged])
      lines.push({ source: name, ...(await post(buffer)).json });
    const { name, bytes } = await download('#save-all');
    expect(name).toBe('detections.jsonl');
    expect(String(bytes)).toBe(lines.map((line) => `${JSON.stringify(line)}\n`).join(''));

    await page.focus('#photos :checked');
    for (const { name, buffer, looksLike = buffer } of sound) {
      await until(page, '#name', name);
      await expectLinedUp(await drawing(page), looksLike);
      await page.keyboard.press('ArrowDown');
    }
    await until(page, '#remarks', 'damaged');
    for (const { cause } of bad) {
      await page.keyboard.press('ArrowDown');
      await until(page, '#failure', cause);
    }
    expect(await page.isVisible('#picture')).toBe(false);
    await drop(page, Array(490).fill(bad[2]));
    await until(page, '#error', 'up to 500 photos');
  });

  test('under a prefix, the saved files and the commands give what the page shows', async ({ skip }) => {
    const service = await createService(redDetector);
    const url = await listen((request, response) => {
      request.url = request.url.replace(/^\/det\/?|^/, '/');
      service.listener(request, response);
    });
    const { page, download } = await visit(`${url}/det`);
    const { buffer } = await photo('webp', 6);
    await drop(page, [{ name: '../x', buffer }], 'paste');
    await page.fill('#threshold', '0.3');
    const expected = await redDetector.detect(buffer, { threshold: 0.3 });
    const picture = await download('#save-picture');
    expect(picture.name).toBe('__x-detections.png');
    await expectLinedUp(picture.bytes, buffer);

    const name = `=1+1 <script> "it's" $(touch x) \\.webp`;
    await drop(page, [{ name, buffer }]);
    const json = await download('#save-json');
    expect(json.name).toBe(`=1+1 _script_ _it's_ $(touch x) _-detections.json`);
    expect(String(json.bytes)).toBe(JSON.stringify(expected));

    const cwd = await mkdtemp(join(tmpdir(), 'det-page-'));
    onTestFinished(() => rm(cwd, { recursive: true }));
    await writeFile(join(cwd, name), buffer);
    const program = `console.dir = (value) => console.log(JSON.stringify(value));${await page.textContent('#fetch')}`;
    const fetched = await run(process.execPath, ['--input-type=module', '--eval', program], { cwd });
    expect(JSON.parse(fetched.stdout)).toEqual(expected);
    skip(Boolean(spawnSync('curl', ['--version']).error), 'There is no curl on PATH.');
    const env = { PATH: process.env.PATH };
    const curled = await run('sh', ['-c', await page.textContent('#curl')], { cwd, env });
    expect(curled.stdout).toBe(String(json.bytes));
    expect(await readdir(cwd)).toEqual([name]);
  });

  test('it notices a server that stops, freezes, sticks, or comes back with another model', async () => {
    let listener = (await createService(redDetector)).listener;
    const url = await listen((request, response) => listener(request, response));
    const { page } = await visit(url);
    // The page's waits pass twenty times as fast.
    await page.evaluate(() => {
      const wait = globalThis.setTimeout;
      globalThis.setTimeout = (action, ms) => wait(action, ms / 20);
      document.dispatchEvent(new Event('visibilitychange'));
    });
    const first = listener;
    await drop(page, [await photo()]);
    await until(page, '#headline', '2 objects');

    listener = (request) => request.socket.destroy();
    await drop(page, [await photo('png')]);
    await until(page, '#problem', 'The server does not answer');
    await until(page, '#headline', 'Waiting for the server');

    const held = [];
    listener = (...exchange) => held.push(exchange);
    await until(page, '#problem', 'has not answered for over 5 s');
    listener = first;
    for (const exchange of held) listener(...exchange);
    await until(page, '#progress', /^2 photos$/);
    await until(page, '#notices', /^\s*$/);

    const stuck = {
      ...redDetector,
      detect: async (input) => (Array.isArray(input) ? [] : new Promise(() => {})),
    };
    listener = (await createService(stuck, { stallSeconds: 0.05 })).listener;
    await until(page, '#news', 'has started again');
    await until(page, '#problem', 'No image has been finished');
    expect(await page.locator('#classes button').count()).toBe(0);

    const other = { ...redDetector, name: 'other', classes: ['cat', 'dog', 'fox'], threshold: 0.1 };
    listener = (await createService(other)).listener;
    await until(page, '#news', 'another model: other.');
    await until(page, '#photos', /3 objects.*3 objects/);
    await until(page, '#problem', /^$/);
    expect(await page.locator('#classes bdi').allTextContents()).toEqual(other.classes);
    expect(await page.textContent('#model')).toBe('other, 3 classes');
    expect(await page.textContent('#curl')).toContain('threshold=0.1');
  });

  test('the camera sends frame after frame, and its last one stays as a photo', async () => {
    const sent = [];
    const detect = async (input, { threshold }) => {
      if (Array.isArray(input)) return [];
      sent.push(threshold);
      const { width, height } = await sharp(input).metadata();
      return { width, height, detections: [] };
    };
    const { server } = await start({ ...redDetector, detect });
    const { page, complaints } = await visit(server.url);
    if (browser === 'Chromium') {
      await page.context().grantPermissions([]);
      await page.click('#camera');
      await until(page, '#error', 'The camera is blocked');
      await page.context().grantPermissions(['camera']);
    }
    await page.evaluate(() => {
      const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
      navigator.mediaDevices.getUserMedia = async (wishes) => (globalThis.stream = await open(wishes));
    });
    await page.click('#camera');
    await expect.poll(() => sent.length, { timeout: 60_000 }).toBeGreaterThan(2);
    await page.getByRole('button', { name: 'Stop the camera' }).press('Enter');
    await expect.poll(() => page.evaluate('stream.active'), { timeout: 60_000 }).toBe(false);
    await page.fill('#threshold', '0.1');
    await drawing(page);
    expect(sent).toContain(0.1);
    expect(await page.textContent('#name')).toBe('camera.jpg');
    expect(complaints).toEqual([]);
  });

  test('sure keypoints are drawn, with their skeleton', async () => {
    const keypoints = [
      [40, 0.9],
      [200, 0.9],
      [120, 0.1],
    ].map(([x, score], at) => ({ name: `${at}`, x, y: 100 + 20 * (at >> 1), score }));
    const detections = [
      { label: 'a', classId: 0, score: 0.9, box: { x1: 20, y1: 20, x2: 220, y2: 150 }, keypoints },
    ];
    const { server } = await start({
      ...redDetector,
      keypoints: {
        names: ['0', '1', '2'],
        skeleton: [
          [0, 1],
          [1, 2],
        ],
      },
      detect: async () => ({ width: 240, height: 160, detections }),
    });
    const { page, complaints } = await visit(server.url);
    await drop(page, [await photo('png')]);
    const { data, width } = (await loadImage(await drawing(page))).pixels;
    const colourAt = (x, y) => {
      const [column, row] = [x, y].map((side) => Math.floor((side * width) / 240));
      return data
        .subarray(3 * (row * width + column))
        .slice(0, 3)
        .join();
    };
    const white = '255,255,255';
    expect(new Set([colourAt(40, 100), colourAt(200, 100), white]).size).toBe(3);
    expect(colourAt(120, 100)).not.toBe(white);
    expect([colourAt(120, 120), colourAt(160, 110)]).toEqual([white, white]);
    expect(complaints).toEqual([]);
  });

  test('a page of another origin cannot post to it', async () => {
    const { server, metric } = await start(redDetector);
    const { page } = await visit(await listen((_, response) => response.end('another page')));
    await page.evaluate(
      (url) => fetch(url, { method: 'POST', body: 'GIF8', mode: 'no-cors' }).then(String, String),
      `${server.url}/detect`,
    );
    expect(await metric('det_requests_total{status="403"}')).toBe(1);
  });
});
