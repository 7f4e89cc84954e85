import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { inEachBrowser } from '../../../../tools/browsers/browsers.ts';
import { writeFolder } from '../data/fixtures/scratch-dataset.ts';
import { unpackReleasedRun } from '../fixtures/released-run.ts';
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

const statusOf = (state, more = {}) => ({ state, step: 20, steps: 20, epoch: 2, seconds: 9, ...more });

test('the page says that it holds photos, and an option leaves them out, also those that it held before', async () => {
  const report = { findings: confused(['cat', 'dog']), history: historyOf([0.5]) };
  const held = await write(report);
  expect(held.text).toMatch(/holds copies of your photos.*data:image\/jpeg/s);
  const bare = await write({ ...report, reportPhotos: false });
  const stripped = await write({ history: report.history, reportPhotos: false }, held.path);
  expect(stripped.text).toBe(bare.text);
  expect(bare.text).toMatch(/Photos are left out.*<path class="class"/s);
  expect(bare.text).not.toMatch(/base64|holds copies/);
});

test('a page that release 0.1 wrote keeps its findings, and can lose its photos', async () => {
  const path = join(await unpackReleasedRun(), 'report.html');
  const [lead] = readFileSync(path, 'utf8').match(/<p class="lead">.*?<\/p>/);
  const history = historyOf([0.5, 0.4]);
  expect((await write({ history }, path)).text).toMatch(/holds copies of your photos.*data:image\/jpeg/s);
  const { text } = await write({ history, reportPhotos: false }, path);
  expect(text).toContain(lead);
  expect(text).not.toContain('base64');
});

test('a barely trained model is counted at the one threshold that the page names', async () => {
  const findings = findingsOf([sampleOf([label(0, 0)])], [[guess(0, 0, 0.2)]], ['cat']);
  const { text } = await write({ findings });
  expect(text).toMatch(/threshold of 0.5, the model finds 0 of 1 .*<b>0.5<\/b>.*counts at 0.5\./s);
  expect(text).not.toContain(`>${findings.analysis.best.threshold}<`);
});

test('the classes are in the order of their AP, which is not that of their F1', async () => {
  const samples = Array.from({ length: 10 }, (_, id) => sampleOf([label(0, 0), label(1, 50)], id));
  // Every dog is found, loosely. Most cats are found, exactly.
  const detections = samples.map((_, id) => [guess(1, 56, 0.9), ...(id > 1 ? [guess(0, 0, 0.9)] : [])]);
  const { text } = await write({ findings: findingsOf(samples, detections, ['cat', 'dog']) });
  expect(text).toMatch(/<tr><th><bdi>dog<.*?>0\.100<tr><th><bdi>cat<.*?>0\.802</s);
});

test.each([
  [statusOf('running', { steps: 40 }), /Training<\/b> at step 20 of 40.*<script>/s],
  [statusOf('stopped'), /Stopped<\/b> at step 20 of 20, after 9 seconds/],
  [statusOf('failed', { message: 'No <b>space' }), /Failed<\/b>.*No &#60;b&#62;space/],
  [
    statusOf('finished', { steps: 40 }),
    /Finished<\/b> after 2 epochs and 9 seconds, early.*longer training/is,
  ],
])('the page tells of a run that is $state', async (status, words) => {
  const { text } = await write({ history: { ...historyOf([0.2, 0.5]), status } });
  expect(text).toMatch(words);
  expect(text.includes('<script')).toBe(status.state === 'running');
});

const hostile = ['<script>', '=1+1', '../x', '"><img src=x onerror=f()>', '</title></svg><u>', '&lt;', '$&'];

/** Forty small objects in rows, each missed or taken for the next class. */
function crowded(classes) {
  const boxAt = (at) => {
    const [x1, y1] = [10 + 36 * (at % 8), 4 + 19 * Math.floor(at / 8)];
    return { x1, y1, x2: x1 + 7, y2: y1 + 7 };
  };
  const objects = Array.from({ length: 40 }, (_, at) => label(at % 3, 0, { box: boxAt(at) }));
  const detections = objects
    .filter((_, at) => at % 7 === 0)
    .map(({ classId, box }) => ({ classId: (classId + 1) % 3, score: 0.9, box }));
  return findingsOf([sampleOf(objects)], [detections], classes);
}

const rectanglesOf = (page, selector) =>
  page.locator(selector).evaluateAll((all) =>
    all.map((element) => {
      const { x, y, width, height } = element.getBBox();
      return { x, y, width, height };
    }),
  );

function sharedArea(a, b) {
  const across = Math.min(a.x + a.width, b.x + b.width) - Math.max(a.x, b.x);
  const down = Math.min(a.y + a.height, b.y + b.height) - Math.max(a.y, b.y);
  return Math.max(across, 0) * Math.max(down, 0);
}

inEachBrowser((visit, browser) => {
  const open = async (report, options?) => {
    const { path } = await write(report);
    return { path, ...(await visit(pathToFileURL(path).href, options)) };
  };

  test.each([390, 1280])('at %i px, names stay text and nothing leaves the window', async (width) => {
    // Firefox would have to start again for a second scheme.
    const colorScheme = width === 390 && browser === 'Chromium' ? 'dark' : 'light';
    const classes = [...hostile, 'W'.repeat(500), ...Array.from({ length: 12 }, (_, id) => `kind ${id}`)];
    const file = `" onload="f()"><u>${'W'.repeat(300)}.jpg`;
    const history = {
      ...historyOf([0.2, 0.5], hostile[0]),
      status: statusOf('failed', { message: hostile[3] }),
    };
    const { page, requests, complaints } = await open(
      { title: hostile[4], subtitle: file, findings: confused(classes, file), history },
      { width, colorScheme },
    );
    await page.locator('summary').click();

    expect([...requests, ...complaints]).toEqual([]);
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(width);
    expect(await page.evaluate('getComputedStyle(document.body).backgroundColor')).toBe(
      colorScheme === 'dark' ? 'rgb(15, 19, 27)' : 'rgb(245, 246, 248)',
    );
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

    const scrolled = await page.locator('.scroll:has(.matrix)').evaluate((frame) => {
      frame.scrollLeft = frame.scrollWidth;
      const name = frame.querySelector('tbody th').getBoundingClientRect();
      return {
        by: frame.scrollLeft,
        left: name.left - frame.getBoundingClientRect().left,
        width: name.width,
      };
    });
    expect(scrolled.by > 0).toBe(width === 390);
    expect(Math.abs(scrolled.left)).toBeLessThan(1);
    expect(scrolled.width).toBeLessThan(0.4 * width);
  });

  test('a worst image opens large, with captions that cover nothing and show the label', async () => {
    const { page } = await open({ findings: crowded(['cat', '犬', 'WWW']) });
    const widthOf = async (selector) => (await page.locator(selector).boundingBox()).width;
    await page.locator('figure > button').click();
    expect(await widthOf('[popover] .picture')).toBeGreaterThan(2.5 * (await widthOf('button .picture')));
    expect(await page.locator('[popover] use').evaluate((photo) => photo.getBBox().width)).toBe(1024);
    const texts = await page.locator('[popover] text').allTextContents();
    expect(texts).toHaveLength(40);
    expect(texts).toContain('犬 0.90, labelled cat');
    expect(await page.locator('[popover] li').allInnerTexts()).toContain('2 class: 犬, labelled cat');
    for (const picture of ['[popover]', 'button']) {
      const [plates, words, boxes] = await Promise.all(
        ['rect', 'text', 'path'].map((part) => rectanglesOf(page, `${picture} ${part}`)),
      );
      expect(plates.length).toBeGreaterThan(5);
      for (const [at, plate] of plates.entries()) {
        expect(plates.filter((other) => sharedArea(plate, other) > 0)).toEqual([plate]);
        expect(boxes.filter((box) => sharedArea(plate, box) > 0.1 * box.width * box.height)).toEqual([]);
        expect(words[at].width).toBeLessThanOrEqual(plate.width);
      }
    }
    await page.keyboard.press('Escape');
    expect(await page.locator('[popover]').isVisible()).toBe(false);
  });

  test('a live page follows its run, waits for its reader, and notices a run that has gone silent', async () => {
    const findings = confused(Array.from({ length: 16 }, (_, id) => `kind ${id}`));
    const historyIn = (state) => ({ ...historyOf([0.5]), status: statusOf(state) });
    // The test fires the page's timer itself.
    const prepare = (page) => page.addInitScript('window.setInterval = (tick) => { window.tick = tick; }');
    const { page, path, complaints } = await open({ findings, history: historyIn('running') }, { prepare });
    const status = () => page.locator('.status').innerText();
    const reload = () => Promise.all([page.waitForEvent('load'), page.evaluate('setTimeout(tick)')]);
    expect(await status()).toMatch(/^Training at step 20/);
    await page.locator('summary').click();
    await reload();
    expect(await page.locator('details[open]').count()).toBe(1);

    await write({ history: historyIn('finished') }, path);
    await page.locator('figure > button').first().click();
    await page.evaluate('{ const later = Date.now() + 200_000; Date.now = () => later; tick(); }');
    expect(await status()).toMatch(/^No news.*killed/s);
    await page.locator(':popover-open button').click();
    await reload();
    expect(await status()).toMatch(/^Finished/);
    expect(await page.evaluate('typeof tick')).toBe('undefined');
    expect(complaints).toEqual([]);
  });
});
