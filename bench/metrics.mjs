// Times COCO scoring against pycocotools, on a case that tools/metrics_fixtures.py wrote on this computer.
// Usage: pnpm build && node bench/metrics.mjs CASE_FOLDER
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { loadDataset, readDetections, scoreDetections } from '../packages/train/dist/index.js';

const [folder] = process.argv.slice(2);
const [expected] = JSON.parse(await readFile(join(folder, 'expected.json'), 'utf8'));

const start = performance.now();
const dataset = await loadDataset(join(folder, 'instances_val.json'));
const detections = await readDetections(join(folder, 'results.json'), dataset, dataset.splits.val);
const loaded = performance.now();
const { box } = scoreDetections(dataset.splits.val, detections, { classes: dataset.classes });
const seconds = { load: (loaded - start) / 1000, score: (performance.now() - loaded) / 1000 };

for (const [step, time] of Object.entries(seconds)) {
  const peer = expected.seconds[step];
  console.log(
    `${step}: ${time.toFixed(2)} s, pycocotools ${peer.toFixed(2)} s, ${(peer / time).toFixed(1)}×`,
  );
}
const differences = Object.entries(expected.box).map(([name, value]) => Math.abs(box[name] - value));
console.log(`largest difference in the 12 figures: ${Math.max(...differences).toExponential(1)}`);
