import { existsSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { type Browser, chromium } from 'playwright-core';
import sharp from 'sharp';
import { afterAll, expect, test } from 'vitest';
import { writeFolder } from '../data/fixtures/scratch-dataset.ts';
import { NO_FIGURES } from '../metrics/metrics.ts';
import { scoreDetections } from '../metrics/score.ts';
import { analyse } from './analyse.ts';
import { guess, label, sampleOf } from './fixtures/cases.ts';
import { linePlot } from './line-plot.ts';
import { evaluationReportPath, writeReport } from './page.ts';

const findingsOf = (samples, detections, classes) => ({
  analysis: analyse(samples, detections, classes),
  metrics: scoreDetections(samples, detections, { classes }),
});

/** Each class has an image, in which one of its objects is found and another is taken for the next class. */
function confused(classes, file?) {
  const samples = classes.map((_, id) => ({
    ...sampleOf([label(id, 0), label(id, 50)], id),
    ...(file && { file }),
  }));
  const detections = classes.map((_, id) => [guess(id, 0, 0.9), guess((id + 1) % classes.length, 50, 0.9)]);
  return findingsOf(samples, detections, classes);
}

const historyOf = (aps, term = 'box') => ({
  rateAt: (step) => 1e-3 / (1 + step),
  validations: aps.map((ap, at) => ({
    ...{ step: 10 * (at + 1), epoch: at + 1, seconds: at, learningRate: 1e-3, images: 2 },
    ...{ losses: { [term]: 1 - ap }, validationLosses: { [term]: 1 } },
    ...{ box: { ...NO_FIGURES, ap }, mask: { ...NO_FIGURES, ap } },
  })),
});

async function write(report, file?) {
  const path = file ?? join(await writeFolder({}), 'report.html');
  await writeReport(path, { title: 'pets', ...report });
  return { path, text: readFileSync(path, 'utf8') };
}

test('a validation that is not the best redraws the curves and keeps the findings', async () => {
  const findings = confused(['<!--details-->', 'dog']);
  const first = await write({ findings, history: historyOf([0.5]) });
  const history = historyOf([0.5, 0.4]);
  const { text } = await write({ history }, first.path);
  expect(text).toContain('2 epochs, 20 steps');
  expect(text).toBe((await write({ findings, history })).text);
  expect((await write({ history })).text).toContain('Learning rate');
});

test.each([
  ['no detections', [label(0, 0)], [], 'finds 0 of 1 object and'],
  ['no objects', [], [guess(0, 0, 0.9)], 'draws 1 wrong box. The labels have no objects'],
  ['neither', [], [], 'No image has an error'],
])('%s', async (_, objects, detections, words) => {
  const { text } = await write({ findings: findingsOf([sampleOf(objects)], [detections], ['cat']) });
  expect(text).toContain(words);
  expect(text.replace(/base64,[^"]+/g, '')).not.toMatch(/NaN|undefined|null|Infinity/);
});

test('an image that cannot be read is named, and its boxes are still drawn', async () => {
  const gone = { ...sampleOf([label(0, 0)]), image: undefined };
  const { text } = await write({ findings: findingsOf([gone], [[]], ['cat']) });
  expect(text).toMatch(/<path class="missed".*Cannot read image \/photos\/0\.jpg/s);
});

test('1,200 classes make a small page that has them all', async () => {
  const { text } = await write({ findings: confused(Array.from({ length: 1200 }, (_, id) => `kind ${id}`)) });
  expect(new Set(text.match(/kind \d+/g)).size).toBe(1200);
  expect(text.length).toBeLessThan(300_000);
});

test("an evaluation replaces only an evaluation's report", async () => {
  const findings = confused(['cat', 'dog']);
  const { path } = await write({ findings });
  const folder = join(path, '..');
  expect(await evaluationReportPath(folder)).toBe(path);
  await write({ findings, history: historyOf([0.5]) }, path);
  await expect(evaluationReportPath(folder)).rejects.toThrow(/holds a training run.*`out`/);
  await expect(evaluationReportPath(await writeFolder({ 'last.safetensors': '' }))).rejects.toThrow(
    /training run/,
  );
  await expect(evaluationReportPath(await writeFolder({ 'report.html': 'mine' }))).rejects.toThrow(
    /not written by det/,
  );
});

test('linePlot gives an SVG file that draws, with a gap for what is not finite', async () => {
  const points = [1, 2, Infinity, 4, 5].map((y, at) => [10 ** -at, y] as const);
  const lines = [{ name: '<a> & b', points }];
  const svg = await linePlot({ x: { label: 'rate', log: true }, y: { label: 'loss' }, lines });
  expect(svg).toMatch(/<path d="M[\d.,]+L[\d.,]+M[\d.,]+L[\d.,]+"/);
  const { isOpaque, channels } = await sharp(Buffer.from(svg)).stats();
  expect(isOpaque).toBe(true);
  expect(channels[0].stdev).toBeGreaterThan(1);
});

const executablePath = (process.env.PATH ?? '')
  .split(delimiter)
  .flatMap((folder) => ['chromium', 'chromium-browser', 'google-chrome'].map((name) => join(folder, name)))
  .find((path) => existsSync(path));
let browser: Browser | undefined;
afterAll(() => browser?.close());

test.for([
  [390, 'dark', 'rgb(15, 19, 27)'],
  [1280, 'light', 'rgb(245, 246, 248)'],
] as const)('in Chromium at %i px, %s', async ([width, colorScheme, background], { skip }) => {
  if (!executablePath) skip('There is no Chromium on PATH.');
  const hostile = [
    '<script>',
    '=1+1',
    '../x',
    '"><img src=x onerror=f()>',
    '</title></svg><u>',
    '&lt;',
    '$&',
  ];
  const classes = [...hostile, 'W'.repeat(500), ...Array.from({ length: 12 }, (_, id) => `kind ${id}`)];
  const file = `" onload="f()"><u>${'W'.repeat(300)}.jpg`;
  const { path } = await write({
    title: hostile[4],
    subtitle: file,
    findings: confused(classes, file),
    history: historyOf([0.2, 0.5], hostile[0]),
  });
  const url = pathToFileURL(path).href;

  browser ??= await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
  const page = await browser.newPage({ viewport: { width, height: 800 }, colorScheme });
  const events: string[] = [];
  page.on('request', (request) => request.url().startsWith('data:') || events.push(request.url()));
  page.on('console', (message) => events.push(message.text()));
  page.on('pageerror', (error) => events.push(error.message));
  await page.goto(url);
  await page.locator('summary').click();

  expect(events).toEqual([url]);
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(width);
  expect(await page.evaluate('getComputedStyle(document.body).backgroundColor')).toBe(background);
  expect(await page.locator('script, img, u, [onload], [onerror]').count()).toBe(0);
  expect(await page.title()).toBe(hostile[4]);
  expect(await page.locator('.classes tbody th').allInnerTexts()).toEqual(expect.arrayContaining(hostile));
  expect(await page.locator('.legend li').allInnerTexts()).toEqual(
    expect.arrayContaining(['validation', 'mask AP']),
  );
  expect(await page.locator('h3 + svg:visible').count()).toBe(5);
  expect(await page.locator('.picture:visible image').count()).toBe(12);
  // 12 classes, the others and nothing; 20 right detections and 20 mix-ups.
  expect(await page.locator('.matrix tbody tr').count()).toBe(14);
  const cells = await page.locator('.matrix tbody td').allInnerTexts();
  expect(cells.reduce((sum, text) => sum + Number(text), 0)).toBe(40);
});
