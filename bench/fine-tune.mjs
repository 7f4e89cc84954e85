// Gives det, torchvision and Ultralytics the same minutes on one data set, and scores all of them with pycocotools.
// Usage: pnpm build && node bench/fine-tune.mjs DATASET OUT [--minutes 20] [--peer-size 512] [--yolo FILE] [SIDE…]
// The sides are det, det-fcos, faster-rcnn and retinanet, and with --yolo, det-yolo and ultralytics, which start from
// that .pt file.
// Each one's detections are kept in OUT, and a second run goes on from them.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { resolveTarget } from '../packages/core/dist/index.js';
import { loadDetector } from '../packages/models/dist/index.js';
import { trainDefaults } from '../packages/train/dist/defaults.js';
import { detectSplit, loadDataset, writeDataset } from '../packages/train/dist/index.js';
import { det, installPeers, python } from './programs.mjs';

const { values, positionals } = parseArgs({
  options: {
    minutes: { type: 'string', default: '20' },
    'peer-size': { type: 'string', default: '512' },
    yolo: { type: 'string' },
  },
  allowPositionals: true,
});
const yoloSides = ['det-yolo', 'ultralytics'];
const [dataset, out, ...asked] = positionals;
if (!out)
  throw new Error(
    'usage: node bench/fine-tune.mjs DATASET OUT [--minutes 20] [--peer-size 512] [--yolo FILE] [SIDE…]',
  );
if (!values.yolo && asked.some((side) => yoloSides.includes(side)))
  throw new Error(`${yoloSides.join(' and ')} need --yolo FILE.`);
const data = await loadDataset(dataset);
const labels = join(out, 'labels.json');
const toRow = ({ box, classId }) => [box.x1, box.y1, box.x2, box.y2, classId];

async function trainDet(side, results) {
  const folder = join(out, `${side}-${values.minutes}-minutes`);
  const flags = ['--data', dataset, '--out', folder, '--minutes', values.minutes];
  if (side === 'det-fcos') flags.push('--model', 'fcos-resnet18-fpn-lite');
  // With one validation, at the end, the best checkpoint is the last step's weight average, as Ultralytics' is.
  if (side === 'det-yolo')
    flags.push('--model', values.yolo, '--size', values['peer-size'], '--validate-every', '1000');
  const checkpoint = join(folder, side === 'det-yolo' ? 'best.safetensors' : 'last.safetensors');
  const printed = det('train', ...flags);
  const steps = /Trained for ([\d,]+) steps/.exec(printed)[1].replaceAll(',', '');
  writeFileSync(`${results}.images`, `${steps * trainDefaults.batch}`);
  const { detections } = await detectSplit(await loadDetector(checkpoint), data, {
    split: 'val',
    threshold: 0.001,
  });
  writeFileSync(
    results,
    JSON.stringify(detections.map((found) => found.map((one) => [...toRow(one), one.score]))),
  );
}

async function trainPeer(family, results) {
  const job = {
    model: `${family}-resnet18-fpn`,
    size: Number(values['peer-size']),
    seconds: 60 * values.minutes,
    threads: resolveTarget({ device: 'cpu' }).threads,
    labels,
    results,
  };
  if (family !== 'ultralytics') return python('peers/fine_tune.py', JSON.stringify(job));
  const folder = join(out, 'ultralytics');
  if (!existsSync(folder)) await writeDataset(data, folder, { format: 'yolo', masks: false });
  return python('peers/fine_tune_ultralytics.py', JSON.stringify({ ...job, model: values.yolo, folder }));
}

installPeers();
mkdirSync(out, { recursive: true });
const [train, val] = [data.splits.train, data.splits.val].map((samples) =>
  samples.map(({ file, objects }) => ({
    file,
    objects: objects.filter(({ crowd }) => !crowd).map(toRow),
    crowds: objects.filter(({ crowd }) => crowd).map(toRow),
  })),
);
writeFileSync(labels, JSON.stringify({ classes: data.classes.length, train, val }));
console.log('| side | AP | AP50 | images a second |\n|---|--:|--:|--:|');
for (const side of asked.length > 0 ? asked : values.yolo ? yoloSides : ['det', 'faster-rcnn', 'retinanet']) {
  const results = join(out, `${side}-${values.minutes}-minutes.json`);
  if (!existsSync(results)) await (side.startsWith('det') ? trainDet : trainPeer)(side, results);
  const figures = JSON.parse(python('peers/score_rows.py', labels, results));
  const rate = readFileSync(`${results}.images`, 'utf8') / (60 * values.minutes);
  console.log(`| ${[side, ...figures.map((figure) => figure.toFixed(3)), rate.toFixed(1)].join(' | ')} |`);
}
