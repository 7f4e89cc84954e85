import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { generateScenes, loadDataset, selectSplit } from '@det/train';
import { beforeAll, expect, test } from 'vitest';
import { expectFailure, smallModel, workspace } from '../../fixtures/det.ts';

const { path, det } = workspace();

beforeAll(async () => {
  await generateScenes(path('scenes'), { train: 3, val: 2, test: 0, size: 64 });
  await (await smallModel(['circle', 'square', '<script>'])).save(path('m.safetensors'));
});

test("review prints and saves one list, and never replaces a user's page", async () => {
  const review =
    'data review scenes --model m.safetensors --rename-classes triangle=<script> --out review --json';
  const { code, stdout } = await det(review);
  expect(code).toBe(0);
  const rows = JSON.parse(stdout);
  expect(Object.keys(rows[0])).toEqual(['file', 'kind', 'box', 'label', 'suggestion', 'score']);
  expect(JSON.parse(readFileSync(path('review/review.json'), 'utf8'))).toEqual(rows);
  expect(readFileSync(path('review/review.html'), 'utf8').match(/<li data-kind/g)).toHaveLength(rows.length);
  writeFileSync(path('review/review.html'), 'mine');
  expectFailure(await det(review), /review.html already exists/);
});

test('next copies photos, whose pre-labels load once accepted, and the next round has the others', async () => {
  const first = await det('data next scenes --count 3 --out batch --json');
  expect(readdirSync(path('batch/images'))).toHaveLength(3);
  await det(
    'detect batch --model m.safetensors --threshold 0 --max-detections 2 --labels pre --label-format cvat',
  );
  expect(readFileSync(path('pre/annotations.xml'), 'utf8').match(/name="score"/g)).toHaveLength(6);
  expect(selectSplit(await loadDataset(path('pre'), { images: path('batch') }), 'all')).toHaveLength(3);
  const second = await det('data next scenes --labelled batch --model m.safetensors --json');
  const files = [first, second].flatMap(({ stdout }) => JSON.parse(stdout).map(({ file }) => file));
  expect(files.sort()).toEqual(
    selectSplit(await loadDataset(path('scenes')), 'all')
      .map(({ file }) => file)
      .sort(),
  );
  expect(JSON.parse(second.stdout)[0].doubt).toBeTypeOf('number');
  expectFailure(await det('data next scenes --out scenes/batch'), /would lie among the photos/);
});
