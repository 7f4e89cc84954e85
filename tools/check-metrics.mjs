// Checks the readers and the metrics against public data sets and their published figures.
// Usage: pnpm build && node tools/check-metrics.mjs DATA_FOLDER
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { loadDataset, readDetections, scoreDetections, selectSplit } from '../packages/train/dist/index.js';
import { check } from './check.mjs';

const [folder] = process.argv.slice(2);
if (!folder) {
  console.error('Give the folder that holds the data sets: node tools/check-metrics.mjs DATA_FOLDER');
  process.exit(2);
}

async function checkCounts() {
  const images = join(folder, 'voc100/JPEGImages');
  // Path, options, format, images by split, objects kept, boxes of no size, classes.
  const sets = [
    ['bccd', {}, 'voc 205/87/72 4886 2 3'],
    ['aquarium', {}, 'yolo 448/127/63 4815 2 7'],
    ['fruits-nuts', {}, 'coco 14/4 165 0 3'],
    ['coco-mini', {}, 'coco 80/79 1363 0 80'],
    ['voc100', {}, 'voc 80/20 273 0 20'],
    ['formats/voc100/coco.json', { images }, 'coco 80/20 273 0 20'],
    ['formats/voc100/darknet', { images }, 'yolo 80/20 273 0 20'],
  ];
  for (const [path, options, expected] of sets) {
    const dataset = await loadDataset(join(folder, path), options);
    const sizes = Object.values(dataset.splits).map((samples) => samples.length);
    const objects = selectSplit(dataset, 'all').flatMap((sample) => sample.objects);
    const sizeless = dataset.problems.filter(({ message }) => message.includes('has no size'));
    const counts = [dataset.format, sizes.join('/'), objects.length, sizeless.length, dataset.classes.length];
    check(path, counts.join(' '), expected);
  }
}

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

await checkCounts();
await checkCoco();
await checkVoc();
