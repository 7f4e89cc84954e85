// Checks the metrics against public examples and their published figures.
// Usage: pnpm build && node tools/checks/metrics.mjs DATA_FOLDER
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import {
  loadDataset,
  readDetections,
  scoreDetections,
  selectSplit,
} from '../../packages/train/dist/index.js';
import { check } from '../parts/check.mjs';

const [folder] = process.argv.slice(2);
if (!folder) throw new Error('usage: node tools/checks/metrics.mjs DATA_FOLDER');

async function checkCoco() {
  const file = (name) => join(folder, 'metrics/coco', name);
  const dataset = await loadDataset(file('instances_val2014_100.json'));
  const samples = selectSplit(dataset, 'val');
  const expected = JSON.parse(await readFile(file('expected_recomputed.json'), 'utf8'));
  for (const [kind, type] of Object.entries({ box: 'bbox', mask: 'segm' })) {
    const detections = await readDetections(
      file(`instances_val2014_fake${type}100_results.json`),
      dataset,
      samples,
    );
    const metrics = scoreDetections(samples, detections, { classes: dataset.classes });
    for (const [index, [name, value]] of Object.entries(metrics[kind]).entries())
      check(`COCO ${kind} ${name}`, value, expected[type][index], 1e-12);
  }
}

async function checkVoc() {
  const example = join(folder, 'metrics/voc-example');
  const readRows = async (kind, name) =>
    (await readFile(join(example, kind, name), 'utf8'))
      .trim()
      .split('\n')
      .map((line) => line.trim().split(' ').slice(1).map(Number));
  const toBox = ([x, y, width, height]) => ({ x1: x, y1: y, x2: x + width, y2: y + height });
  const samples = [];
  const detections = [];
  for (const name of await readdir(join(example, 'groundtruths'))) {
    const objects = (await readRows('groundtruths', name)).map((row) => ({ classId: 0, box: toBox(row) }));
    samples.push({ id: name, file: name, objects });
    const rows = await readRows('detections', name);
    detections.push(rows.map(([score, ...row]) => ({ classId: 0, score, box: toBox(row) })));
  }
  for (const [metric, published] of Object.entries({ voc: 0.2456, voc07: 0.2684 })) {
    const { box } = scoreDetections(samples, detections, { classes: ['person'], metric, iou: 0.3 });
    check(`${metric} AP at IoU 0.3`, box.ap, published, 1e-4);
  }
}

await checkCoco();
await checkVoc();
