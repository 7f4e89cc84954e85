import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { compareRuns, describeCheckpoint } from '@det/train';
import { beforeAll, expect, test } from 'vitest';
import { expectFailure, smallModel, workspace } from '../fixtures/det.ts';

const { det, path } = workspace();

beforeAll(() => {
  for (const [name, ap] of Object.entries({ '=1+1': 0.4, '<script>': 0.5 })) {
    const line = { step: 9, epoch: 1, seconds: 60, images: 50, losses: {}, box: { ap, ap50: 0.7 } };
    mkdirSync(path(name));
    writeFileSync(path(name, 'metrics.jsonl'), JSON.stringify({ ...line, interval: [ap - 0.03, ap + 0.04] }));
  }
});

test('compare prints a table or JSON, and writes the curves', async () => {
  const { code, stdout } = await det('compare =1+1 <script>');
  expect(code).toBe(0);
  expect(stdout).toMatch(/^=1\+1 +baseline +0.400 .*\n<script> +better +0.500 +\+0.100 ± 0.050 /m);
  expect(readFileSync(path('compare.html'), 'utf8')).toMatch(/&#60;script&#62;.*AP by epoch/s);
  const folders = [path('=1+1'), path('<script>')];
  expect(JSON.parse((await det(['compare', ...folders, '--json'])).stdout)).toEqual({
    ...(await compareRuns(folders)),
    warnings: [expect.stringContaining('`--data` scores all runs')],
  });
});

test.each([
  ['--out mine.html', /mine.html already exists/],
  ['--out =1+1/report.html', /training run's report/],
  ['--class cat', /--class goes with --data/],
])('compare refuses %s', async (flags, cause) => {
  writeFileSync(path('mine.html'), 'mine');
  expectFailure(await det(`compare =1+1 <script> ${flags}`), cause);
  expect(readFileSync(path('mine.html'), 'utf8')).toBe('mine');
});

test('models describes a checkpoint, whose class names stay text', async () => {
  const file = path('model.safetensors');
  await (await smallModel(['=1+1', '../x', '<script>', '\u001b[2J'])).save(file);
  const [table, json] = await Promise.all([det(['models', file]), det(['models', file, '--json'])]);
  expect(table.stdout).toMatch(/^model +faster-rcnn-resnet18-fpn$/m);
  expect(table.stdout).toMatch(/^4 classes +=1\+1, \.\.\/x, <script>, \\u001b\[2J$/m);
  expect(table.stdout).not.toContain('undefined');
  expect(JSON.parse(json.stdout)).toEqual(await describeCheckpoint(file));
});
