// Gives det and torchvision the same minutes on one data set, and scores all of them with pycocotools.
// Usage: pnpm build && node bench/fine-tune.mjs DATASET OUT [--minutes 20] [--peer-size 512] [SIDE…]
// The sides are det, faster-rcnn and retinanet. Each one's detections are kept in OUT, and a second run goes on from them.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { resolveTarget } from '../packages/core/dist/index.js';
import { loadDetector } from '../packages/models/dist/index.js';
import { detectSplit, loadDataset } from '../packages/train/dist/index.js';
import { beside } from './sides.mjs';

const { values, positionals } = parseArgs({
  options: { minutes: { type: 'string', default: '20' }, 'peer-size': { type: 'string', default: '512' } },
  allowPositionals: true,
});
const [dataset, out, ...asked] = positionals;
if (!out)
  throw new Error('usage: node bench/fine-tune.mjs DATASET OUT [--minutes 20] [--peer-size 512] [SIDE…]');
const data = await loadDataset(dataset);
const labels = join(out, 'labels.json');
const toRow = ({ box, classId }) => [box.x1, box.y1, box.x2, box.y2, classId];
const run = (command, ...words) => execFileSync(command, words, { stdio: ['ignore', 'pipe', 'inherit'] });
const python = (script, ...words) =>
  run(beside('../.cache/bench/python/bin/python'), beside(script), ...words);

async function trainDet(results) {
  const folder = join(out, `det-${values.minutes}-minutes`);
  const flags = ['--data', dataset, '--out', folder, '--minutes', values.minutes];
  run(process.execPath, beside('../apps/cli/bin/det.js'), 'train', ...flags);
  const { detections } = await detectSplit(await loadDetector(join(folder, 'last.safetensors')), data, {
    split: 'val',
    threshold: 0.001,
  });
  writeFileSync(
    results,
    JSON.stringify(detections.map((found) => found.map((one) => [...toRow(one), one.score]))),
  );
}

function trainPeer(family, results) {
  const job = {
    model: `${family}-resnet18-fpn`,
    size: Number(values['peer-size']),
    seconds: 60 * values.minutes,
    threads: resolveTarget({ device: 'cpu' }).threads,
    labels,
    results,
  };
  python('peers/fine_tune.py', JSON.stringify(job));
}

run('bash', beside('install-peers.sh'));
mkdirSync(out, { recursive: true });
const [train, val] = [data.splits.train, data.splits.val].map((samples) =>
  samples.map(({ file, objects }) => ({
    file,
    objects: objects.filter(({ crowd }) => !crowd).map(toRow),
    crowds: objects.filter(({ crowd }) => crowd).map(toRow),
  })),
);
writeFileSync(labels, JSON.stringify({ classes: data.classes.length, train, val }));
console.log('| side | AP | AP50 |\n|---|--:|--:|');
for (const side of asked.length > 0 ? asked : ['det', 'faster-rcnn', 'retinanet']) {
  const results = join(out, `${side}-${values.minutes}-minutes.json`);
  if (!existsSync(results)) await (side === 'det' ? trainDet(results) : trainPeer(side, results));
  const figures = JSON.parse(python('peers/score_rows.py', labels, results));
  console.log(`| ${[side, ...figures.map((figure) => figure.toFixed(3))].join(' | ')} |`);
}
