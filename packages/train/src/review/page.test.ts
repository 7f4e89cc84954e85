import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import sharp from 'sharp';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { inEachBrowser } from '../../../../tools/browsers/browsers.ts';
import { writeReview } from './page.ts';

const folder = mkdtempSync(join(tmpdir(), 'det-review-'));
afterAll(() => rmSync(folder, { recursive: true }));

const classes = ['<script>alert(1)</script>', '=1+1', '../x "y"', 'w'.repeat(200)];
const box = { x1: 1500, y1: 100, x2: 1900, y2: 500 };
const [turned, gone] = ['<b> #1?.jpg', 'gone.jpg'].map((name) => join(folder, name));
const sample = (file: string) => ({
  id: file,
  file,
  width: 2000,
  height: 1000,
  objects: [{ box, classId: 3 }],
});
const data = { classes, splits: { train: [sample(turned)], val: [sample(gone)] } };
const suggest = (classId: number) => ({ label: classes[classId], box, score: 0.9 });
const mistakes = [
  { file: turned, kind: 'class', box, label: classes[0], suggestion: suggest(1), score: 0.9 },
  { file: gone, kind: 'missing', box, label: null, suggestion: suggest(1), score: 0.8 },
  { file: turned, kind: 'spurious', box, label: classes[2], suggestion: null, score: 0.7 },
  { file: turned, kind: 'loose', box, label: classes[3], suggestion: suggest(3), score: 0.6 },
  { file: turned, kind: 'duplicate', box, label: classes[3], suggestion: null, score: 0.5 },
];
const file = join(folder, 'out/review.html');

beforeAll(async () => {
  // Stored on its side, so that the red square is at `box` once the photo is upright.
  const red = { create: { width: 400, height: 400, channels: 3, background: 'red' } } as const;
  await sharp({ create: { width: 1000, height: 2000, channels: 3, background: 'blue' } })
    .composite([{ input: red, left: 100, top: 100 }])
    .withMetadata({ orientation: 6 })
    .toFile(turned);
  await writeReview(file, mistakes, data, { title: classes[0], cutOuts: 4 });
});

test('a page with no mistakes says so, and another data set is refused', async () => {
  await writeReview(join(folder, 'none.html'), [], data);
  expect(readFileSync(join(folder, 'none.html'), 'utf8')).toContain('agrees with every label');
  await expect(writeReview(file, mistakes, { classes, splits: {} })).rejects.toThrow('has no image');
});

inEachBrowser((visit) => {
  test('the page fits a phone, shows names as text and boxes on their objects, and filters', async () => {
    const { page, requests, complaints } = await visit(pathToFileURL(file).href, { width: 360 });
    expect(await page.title()).toBe(classes[0]);
    expect(await page.textContent('main')).toMatch(/5 disagreements in 2 images.*first 4 are shown/s);
    expect(await page.textContent('.mistakes li')).toMatch(
      /Label: <script>alert\(1\)<\/script>.*Model: =1\+1 0.90.*<b> #1\?.jpg/s,
    );
    expect(fileURLToPath(await page.$eval('.mistakes a', (link) => link.href))).toBe(turned);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(360);

    // The box is the middle two thirds of its cut-out.
    const picture = await page.locator('.mistakes li > svg').first().screenshot();
    const pixels = await sharp(picture).resize(20, 20, { fit: 'fill' }).removeAlpha().raw().toBuffer();
    const isRed = (at: number) => pixels[3 * 21 * at] > pixels[3 * 21 * at + 2];
    expect([1, 5, 14, 18].map(isRed)).toEqual([false, true, true, false]);

    const shown = () =>
      page.$$eval('.mistakes h2', (titles) =>
        titles
          .filter((title) => title.checkVisibility())
          .map((title) => title.textContent[0])
          .join(''),
      );
    expect(await shown()).toBe('1234');
    await page.selectOption('[name=class]', { label: '=1+1 (2)' });
    expect(await shown()).toBe('12');
    await page.selectOption('[name=kind]', 'missing');
    expect([await shown(), await page.textContent('output')]).toEqual(['2', '1 shown']);
    await page.selectOption('[name=split]', 'train');
    expect(await page.textContent('output')).toMatch(/^Nothing/);
    for (const name of ['class', 'kind', 'split']) await page.selectOption(`[name=${name}]`, '');
    await page.fill('[name=file]', '<B>');
    expect(await shown()).toBe('134');
    expect([requests, complaints]).toEqual([[], []]);
  });
});
