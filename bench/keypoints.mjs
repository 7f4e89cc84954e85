// Trains keypoint models by the clock on one data set, and scores all of them on its val split with pycocotools.
// Usage: pnpm build && node bench/keypoints.mjs DATASET OUT [--yolo FILE] [--minutes 5] [--size 640] [SIDE…]
// The sides are det-yolo and ultralytics, which start from that .pt file, and keypoint-rcnn, which starts from ImageNet
// and gets twice the minutes. Each one's detections are kept in OUT, and a second run goes on from them.
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { resolveTarget } from '../packages/core/dist/index.js';
import { loadDetector } from '../packages/models/dist/index.js';
import { oksSigmas } from '../packages/models/dist/internal.js';
import { loadDataset, writeDataset } from '../packages/train/dist/index.js';
import { det, installPeers, python } from './programs.mjs';

const { values, positionals } = parseArgs({
  options: {
    yolo: { type: 'string' },
    minutes: { type: 'string', default: '5' },
    size: { type: 'string', default: '640' },
  },
  allowPositionals: true,
});
const [dataset, out, ...asked] = positionals;
const sides = asked.length > 0 ? asked : ['det-yolo', 'ultralytics', 'keypoint-rcnn'];
if (!out || (!values.yolo && sides.some((side) => side !== 'keypoint-rcnn')))
  throw new Error(
    'usage: node bench/keypoints.mjs DATASET OUT --yolo FILE [--minutes 5] [--size 640] [SIDE…]',
  );
const data = await loadDataset(dataset);
const labels = join(out, 'labels.json');

async function trainDet(model, minutes, results) {
  const folder = results.replace(/\.json$/, '');
  // With one validation, at the end, the val split chooses nothing, as in Ultralytics' run.
  const flags = { data: dataset, out: folder, model, minutes, size: values.size, 'validate-every': 1000 };
  const words = Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
  det('train', ...words);
  const detector = await loadDetector(join(folder, 'best.safetensors'));
  const files = data.splits.val.map(({ file }) => file);
  const rows = (await detector.detect(files, { threshold: 0.001 })).map(({ detections }) =>
    detections.map(({ box, classId, score, keypoints }) => [
      ...[box.x1, box.y1, box.x2, box.y2, classId, score],
      ...keypoints.flatMap((point) => [point.x, point.y, point.score]),
    ]),
  );
  writeFileSync(results, JSON.stringify(rows));
}

async function trainUltralytics(minutes, results) {
  const folder = join(out, 'ultralytics');
  if (!existsSync(folder)) await writeDataset(data, folder, { format: 'yolo' });
  const { threads } = resolveTarget({ device: 'cpu' });
  const job = { model: values.yolo, size: Number(values.size), seconds: 60 * minutes, threads };
  python('peers/fine_tune_ultralytics.py', JSON.stringify({ ...job, labels, results, folder }));
}

const toCoco = ({ box, classId, crowd, area, keypoints = [] }) => ({
  bbox: [box.x1, box.y1, box.x2 - box.x1, box.y2 - box.y1],
  category_id: classId,
  iscrowd: Number(Boolean(crowd)),
  area,
  num_keypoints: keypoints.length,
  keypoints: data.keypoints.names.flatMap((wanted) => {
    const { x = 0, y = 0, visibility = 0 } = keypoints.find(({ name }) => name === wanted) ?? {};
    return [x, y, visibility];
  }),
});

installPeers();
mkdirSync(out, { recursive: true });
const val = data.splits.val.map(({ file, objects }) => ({ file, objects: objects.map(toCoco) }));
const { mirror } = data.keypoints;
writeFileSync(
  labels,
  JSON.stringify({ classes: data.classes.length, sigmas: oksSigmas(data.keypoints), mirror, val }),
);
console.log('| side | minutes | OKS AP | AP50 | AP75 | median error, px | objects with twins swapped |');
console.log('|---|--:|--:|--:|--:|--:|--:|');
for (const side of sides) {
  const minutes = values.minutes * (side === 'keypoint-rcnn' ? 2 : 1);
  const results = join(out, `${side}-${minutes}-minutes.json`);
  const model = side === 'det-yolo' ? values.yolo : 'keypoint-rcnn-resnet18-fpn';
  if (!existsSync(results))
    await (side === 'ultralytics' ? trainUltralytics(minutes, results) : trainDet(model, minutes, results));
  const { aps, median, swapped, objects } = JSON.parse(python('peers/score_keypoints.py', labels, results));
  const cells = [
    side,
    minutes,
    ...aps.map((ap) => ap.toFixed(3)),
    median?.toFixed(2),
    `${swapped} of ${objects}`,
  ];
  console.log(`| ${cells.join(' | ')} |`);
}
