// Makes the accuracy table of docs/models.md: node tools/model-table.mjs DATASET OUT [--split val] [MODEL…]
// Each row's run is kept in OUT, so running it again goes on where it stopped. Run it on an idle machine.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { createDetector } from '../packages/models/dist/index.js';
import { evaluate, loadDataset, train } from '../packages/train/dist/index.js';

// The papers' heavier augmentation pays off only in runs far longer than these.
const light = { augmentation: { scale: [1, 1], jitter: 0.05, zoomOut: 0, crop: 0 } };

const rows = [
  { model: 'faster-rcnn-resnet18-fpn', size: 320, minutes: 10 },
  { model: 'retinanet-resnet18-fpn', size: 512, minutes: 8 },
  { model: 'fcos-resnet18-fpn', size: 320, minutes: 2, config: { channels: 96, depth: 2 }, recipe: light },
  { model: 'centernet-resnet18', size: 320, minutes: 2.5, recipe: light },
  { model: 'ssd300-resnet18', size: 300, minutes: 1.5, recipe: light },
  { model: 'ssdlite320-resnet18', size: 320, minutes: 2, recipe: light },
  { model: 'yolov3-resnet18', size: 320, minutes: 2, config: { anchorsPerScale: 1 }, recipe: light },
  { model: 'yolov2-resnet18', size: 512, minutes: 4, recipe: light },
  { model: 'yolo9000-resnet18', size: 544, minutes: 4, recipe: light },
  { model: 'yolov1-resnet18', size: 384, minutes: 4, config: { dropout: 0.1 }, recipe: light },
];

async function medianLatency(detector, samples) {
  const times = [];
  for (const { file } of samples.slice(0, 21)) {
    const start = performance.now();
    await detector.detect(file);
    times.push(performance.now() - start);
  }
  return times.sort((a, b) => a - b)[times.length >> 1];
}

async function measure({ model, size, minutes, config, recipe }, data, out, split) {
  const detector = await createDetector(model, {
    classes: data.classes,
    samples: data.splits.train,
    size,
    config,
  });
  const resume = existsSync(join(out, 'last.safetensors'));
  const { seconds } = await train(detector, data, { ...recipe, minutes, out, resume });
  const { box, classes } = await evaluate(detector, data, { split });
  console.error(
    `${model}: AP50 of ${classes.map(({ name, ap50 }) => `${name} ${ap50?.toFixed(2)}`).join(', ')}`,
  );
  const values = [...detector.network.variables().values()].reduce((sum, variable) => sum + variable.size, 0);
  const latency = await medianLatency(detector, data.splits[split]);
  return [
    `\`${model}\``,
    size,
    `${(values / 1e6).toFixed(1)} M`,
    `${(seconds / 60).toFixed(1)} min`,
    box.ap.toFixed(3),
    box.ap50.toFixed(3),
    `${latency.toFixed(0)} ms`,
  ];
}

const { values, positionals } = parseArgs({
  options: { split: { type: 'string', default: 'test' } },
  allowPositionals: true,
});
const [dataset, folder, ...chosen] = positionals;
if (!folder) throw new Error('usage: node tools/model-table.mjs DATASET OUT [--split val] [MODEL…]');
const data = await loadDataset(dataset);
console.log('| model | size | weights | training | AP | AP50 | latency |\n|---|--:|--:|--:|--:|--:|--:|');
for (const row of rows.filter(({ model }) => chosen.length === 0 || chosen.includes(model))) {
  console.log(`| ${(await measure(row, data, join(folder, row.model), values.split)).join(' | ')} |`);
}
