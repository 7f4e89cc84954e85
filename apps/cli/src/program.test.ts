import { cpuPaths } from '@det/core';
import { listModels } from '@det/models';
import { expect, test } from 'vitest';
import { expectFailure, workspace } from './fixtures/det.ts';

const { det } = workspace();
const noAddon = { NODE_OPTIONS: '--no-addons' };

test('help loads no addon, and every command has the same model options', async () => {
  const results = await Promise.all(
    ['detect', 'train', 'eval'].map((name) => det(`${name} --help`, noAddon)),
  );
  for (const { code, stdout } of results) {
    expect(code).toBe(0);
    const section = stdout.split('Model options:')[1].split('\n\n')[0];
    expect(section.match(/^ {2}--\w+/gm).join('')).toBe(
      '  --model  --weights  --names  --size  --config  --device  --precision  --threads',
    );
  }
});

test.each([
  ['detect a.png --threshold 0,5', /--threshold.*'0,5'.*from 0 to 1/],
  ['train --data d --out o --epochs abc', /--epochs.*'abc'.*whole number/],
  ['train --data d --out o --epochs 1 --minutes 1', /--minutes.*--epochs/],
  ['train --data d --out o --config [1]', /--config.*JSON object/],
  ['eval --data d --model m --detections r', /--detections.*--model/],
  ['eval --data a --split val --split test', /--split is given twice/],
  ['detect a.png --model=a --model b', /--model is given twice/],
  ['data convert d --to voc --to coco --out o', /--to is given twice/],
  ['eval --data d --rename cat', /--rename <model=data>.*two names/],
  ['eval --data d --metric \u001b[2J', /--metric.*\\u001b\[2J.*coco, voc, voc07/],
])('refuses %j before it loads anything', async (args, cause) => {
  expectFailure(await det(args, noAddon), cause);
});

test('models lists the catalogue', async () => {
  const [table, json] = await Promise.all([det('models'), det('models --json')]);
  expect(JSON.parse(json.stdout)).toEqual(listModels());
  expect(table.stdout).toMatch(/\n\nEach network.*\nThe XML.*\n$/);
  expect(table.stdout).toMatch(/^retinanet-resnet18-fpn +retinanet +needs training/m);
  expect(table.stdout).toMatch(/^fcos-resnet50-fpn +AP 39.2 +BSD-3-Clause +seeded weights +130 MB$/m);
  expect((await det('models fcos-resnet50-fpn')).stdout).toMatch(
    /coco-99b0c9b7.pth .*\nSHA-256 +99b0c9b7…\n/,
  );
});

test('doctor names the CPU paths, the threads and the GPU', async () => {
  const { code, stdout } = await det('doctor', { DET_CPU_PATH: cpuPaths.at(-1) });
  expect(code).toBe(0);
  expect(stdout).toContain(`CPU path  ${cpuPaths.at(-1)} (usable: ${cpuPaths.join(', ')})`);
  expect(stdout).toMatch(/^Threads +\d+\nGPU +\S/m);
});

test('doctor explains an addon that does not load', async () => {
  const { code, stdout, stderr } = await det('doctor', noAddon);
  expect(code).toBe(1);
  expect(stdout).toContain(process.versions.node);
  expect(stderr).toMatch(/^error: det's native addon did not load.*Build it.*\n$/);
});
