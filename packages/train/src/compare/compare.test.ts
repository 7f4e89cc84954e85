import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { loadDetector } from '@det/models';
import { expect, test } from 'vitest';
import { inEachBrowser } from '../../../../tools/browsers/browsers.ts';
import { writeFolder } from '../data/fixtures/scratch-dataset.ts';
import { loadDataset } from '../data/load.ts';
import { evaluate } from '../evaluate.ts';
import { releasedData, unpackReleasedRun } from '../fixtures/released-run.ts';
import { NO_FIGURES } from '../metrics/metrics.ts';
import { train } from '../training/train.ts';
import { compareRuns } from './compare.ts';
import { writeComparison } from './page.ts';
import { comparisonTables } from './tables.ts';

const engine = { device: 'cpu', threads: 1 } as const;

const lineOf = (ap, epoch, more = {}) => ({
  ...{ step: 10 * epoch, epoch, seconds: 60 * epoch, learningRate: 0.1, images: 100 },
  ...{ losses: epoch > 0 ? { box: 1 / epoch } : {}, validationLosses: { box: 1 } },
  ...{ box: { ...NO_FIGURES, ap, ap50: ap }, interval: ap === null ? undefined : [ap - 0.03, ap + 0.04] },
  ...more,
});
const runOf = (...aps) => aps.map((ap, at) => lineOf(ap, at + 1));

/** Runs of which only metrics.jsonl is left. Each is its lines, or the file's text. */
async function foldersOf(runs) {
  const texts = Object.entries(runs).map(([name, lines]) => [
    `${name}/metrics.jsonl`,
    typeof lines === 'string' ? lines : lines.map((line) => JSON.stringify(line)).join('\n'),
  ]);
  const root = await writeFolder(Object.fromEntries(texts));
  return Object.keys(runs).map((name) => join(root, name));
}

const verdicts = ({ runs }) => runs.map(({ scores }) => scores.box?.difference?.verdict);

test("each run's best validation is set against the first run's", async () => {
  const comparison = await compareRuns(
    await foldersOf({
      base: runOf(0.2, 0.4, 0.35),
      near: runOf(0.44),
      far: runOf(0.3, 0.5),
      continued: [lineOf(0.3, 0), lineOf(0.2, 1)],
      old: [lineOf(0.9, 1, { interval: undefined })],
      all: [lineOf(null, 1, { images: 0 })],
      diverged: [lineOf(0.9, 1, { validationLosses: { box: null } })],
    }),
  );
  expect(comparisonTables(comparison)[0].rows.map((row) => row.slice(0, 4).join('|'))).toEqual([
    'run|verdict|AP|difference',
    'base|baseline|0.400|',
    'near|within noise|0.440|+0.040 ± 0.050',
    'far|better|0.500|+0.100 ± 0.050',
    'continued|worse|0.300|-0.100 ± 0.050',
    'old|noise unknown|0.900|+0.500',
    'all|no score|–|',
    'diverged|no score|–|',
  ]);
  const warnings = comparison.warnings.join('\n');
  for (const words of [
    /no interval is stored for 'old'/,
    /beat the start in 'continued'/,
    /'all'/,
    /stored for 'diverged'/,
  ])
    expect(warnings).toMatch(words);
});

test('a run of release 0.1 compares with its own continuation, by stored scores and anew', async () => {
  const [old, resumed] = [await unpackReleasedRun(), await unpackReleasedRun()];
  const data = await loadDataset(releasedData);
  const model = await loadDetector(join(resumed, 'last.safetensors'), engine);
  const { best } = await train(model, data, { out: resumed, resume: true, onProgress: () => {} });
  expect(readFileSync(join(resumed, 'report.html'), 'utf8')).toMatch(/Finished.*Worst images/s);

  const stored = await compareRuns([old, resumed]);
  expect(stored.runs).toMatchObject([
    { step: 7, steps: 12, isFinished: false, settings: { model: 'fcos-resnet18-fpn', size: 96, batch: 3 } },
    {
      step: 12,
      isFinished: true,
      scores: { box: { ap: best.box.ap, difference: { verdict: 'noise unknown' } } },
    },
  ]);
  expect(comparisonTables(stored).at(-1).rows[0]).toEqual(['run', 'model', 'epochs', 'steps', 'minutes']);

  const splits = { test: [...data.splits.train, ...data.splits.val] };
  const fresh = await compareRuns([old, resumed], { data: { ...data, splits }, split: 'test', ...engine });
  const { box, interval } = await evaluate(
    model,
    { ...data, splits },
    { split: 'test', maxDetections: 100, onWarning() {} },
  );
  expect(fresh.runs[1].scores.box).toMatchObject({
    ap: box.ap,
    interval,
    difference: { noise: expect.any(Number) },
  });
});

test('scores on other photos, or on photos that a run trained on, get no verdict', async () => {
  const [old, other] = [await unpackReleasedRun(), await writeFolder({})];
  const data = await loadDataset(releasedData);
  const all = [...data.splits.train, ...data.splits.val];
  const divided = { ...data, seededSplit: false, splits: { train: all.slice(0, 3), val: all.slice(3, 6) } };
  await train(await loadDetector(join(old, 'best.safetensors'), engine), divided, {
    out: other,
    epochs: 1,
    batch: 3,
    onProgress() {},
  });
  const stored = await compareRuns([old, other]);
  expect(verdicts(stored)).toEqual([undefined, 'other photos']);
  expect(
    comparisonTables(stored)
      .at(-1)
      .rows.map((row) => row[5]),
  ).toEqual(['trainingImages', '10', '3']);
  const seen = await compareRuns([old, other], { data: divided, split: 'train', ...engine });
  expect(verdicts(seen)).toEqual([undefined, 'seen photos']);
});

test('what cannot be compared is refused with its cause', async () => {
  const [good, cut, wrong] = await foldersOf({
    good: runOf(0.4),
    cut: `${JSON.stringify(lineOf(0.4, 1))}\n{"step": 2`,
    wrong: [lineOf(0.4, 1, { box: { ap: '0,4' } })],
  });
  const [old, damaged] = [await unpackReleasedRun(), await unpackReleasedRun()];
  writeFileSync(
    join(damaged, 'last.safetensors'),
    readFileSync(join(old, 'last.safetensors')).subarray(0, 50_000),
  );
  const data = await loadDataset(releasedData);
  for (const [folders, options, message] of [
    [[good], {}, /two runs or more/],
    [[good, `${good}/`], {}, /given twice/],
    [[good, join(good, 'gone')], {}, /gone does not exist/],
    [[good, join(good, 'metrics.jsonl')], {}, /holds no training run. Give the run's folder/],
    [[good, cut], {}, /Line 2 of .*cut.*not JSON/],
    [[good, wrong], {}, /Line 1 of .*box.ap is missing or wrong/],
    [[good, damaged], {}, /last.safetensors/],
    [[good, old], { split: 'test' }, /`split` goes with `data`/],
    [[good, old], { data }, /no checkpoint to score in 'good'/],
  ])
    await expect(compareRuns(folders, options)).rejects.toThrow(message);
  rmSync(join(damaged, 'last.safetensors'));
  expect((await compareRuns([old, damaged])).warnings.join()).toMatch(/do not show whether/);
});

inEachBrowser((visit) => {
  test('the page overlays the runs, fits a phone, and keeps their names as text', async () => {
    const names = ['<script>', '=1+1', '"><img src=x onerror=f()>', '..x', 'W'.repeat(200), ...'abcde'];
    const mask = { mask: { ...NO_FIGURES, ap: 0.3 } };
    const folders = await foldersOf(
      Object.fromEntries(
        names.map((name, at) => [name, [lineOf(0.1, 0, mask), lineOf(0.8 - at / 20, 1, mask)]]),
      ),
    );
    const file = join(folders[1], 'compare.html');
    await writeComparison(file, await compareRuns(folders));
    const { page, requests, complaints } = await visit(pathToFileURL(file).href);
    expect([...requests, ...complaints]).toEqual([]);
    for (const width of [1280, 390]) {
      await page.setViewportSize({ width, height: 800 });
      expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(width);
    }
    expect(await page.locator('script, img, [onerror]').count()).toBe(0);
    expect(await page.locator('h2').allInnerTexts()).toEqual(['Boxes', 'Masks', 'Curves', 'Training']);
    const rows = await page.locator('[aria-label=Boxes] tbody th').allInnerTexts();
    expect([rows.length, ...rows.slice(0, 4)]).toEqual([10, ...names.slice(0, 4)]);
    const lines = page.locator('figure').first().locator('[aria-label=line]');
    expect(
      new Set(await lines.evaluateAll((all) => all.map((line) => line.getAttribute('stroke')))).size,
    ).toBe(8);
    expect(await page.locator('main').innerText()).not.toMatch(/NaN|undefined|null/);
  });
});
