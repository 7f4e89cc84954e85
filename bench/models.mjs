// Makes the families' tables of bench/accuracy.md: node bench/models.mjs DATA_FOLDER OUT [--split val] [MODEL…]
// DATA_FOLDER holds bccd and fruits-nuts.
// Each row's run is kept in OUT, so running it again goes on where it stopped. Run it on an idle machine.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { createDetector } from '../packages/models/dist/index.js';
import { evaluate, loadDataset, train } from '../packages/train/dist/index.js';
import { loadFruitsNuts } from './parts/fruits-nuts.mjs';

// A latency includes Selective Search, which a cached image would skip.
process.env.DET_PROPOSAL_CACHE_MB = '0';

// The papers' heavier augmentation pays off only in runs far longer than these.
const light = { augmentation: { scale: [1, 1], jitter: 0.05, zoomOut: 0, crop: 0 } };

const pairs = { batch: 2 };
const brisk = { ...light, batch: 2, learningRate: 1e-3 };
const steady = { ...brisk, learningRate: 5e-4 };
/** Fast R-CNN's head, so that the two differ only in their proposals. */
const likeFast = { headWidth: 256, dropout: 0, rpnWidth: 256, candidates: 1500, trainingProposals: 300 };

const rows = [
  { model: 'rcnn-resnet18', size: 640, minutes: 3.5 },
  { model: 'spp-net-resnet18', size: 640, minutes: 3 },
  { model: 'fast-rcnn-resnet18', size: 640, minutes: 3, recipe: pairs },
  { model: 'faster-rcnn-resnet18', size: 640, minutes: 3, config: likeFast, recipe: pairs },
  { model: 'faster-rcnn-resnet18-c4', size: 416, minutes: 3, recipe: brisk },
  { model: 'faster-rcnn-resnet18-atrous', size: 416, minutes: 5, config: { rpnWidth: 128 }, recipe: brisk },
  {
    model: 'faster-rcnn-resnet18-tdm',
    size: 416,
    minutes: 6,
    config: { channels: 64, finestStride: 8 },
    recipe: brisk,
  },
  { model: 'faster-rcnn-resnet18-plus', size: 416, minutes: 5, recipe: brisk },
  { model: 'r-fcn-resnet18', size: 480, minutes: 3.5, recipe: brisk },
  { model: 'faster-rcnn-resnet18-fpn', size: 320, minutes: 10 },
  { model: 'overfeat-resnet18', size: 416, minutes: 5, recipe: brisk },
  { model: 'retinanet-resnet18-fpn', size: 512, minutes: 8 },
  { model: 'fcos-resnet18-fpn', size: 320, minutes: 2, config: { channels: 96, depth: 2 }, recipe: light },
  { model: 'centernet-resnet18', size: 320, minutes: 2.5, recipe: light },
  { model: 'ssd300-resnet18', size: 300, minutes: 1.5, recipe: light },
  { model: 'ssd513-resnet18', size: 320, minutes: 5, config: { channels: 128 }, recipe: steady },
  { model: 'dssd513-resnet18', size: 320, minutes: 6, config: { channels: 128 }, recipe: steady },
  { model: 'ssdlite320-resnet18', size: 320, minutes: 2, recipe: light },
  { model: 'yolov3-resnet18', size: 320, minutes: 2, config: { anchorsPerScale: 1 }, recipe: light },
  { model: 'yolov2-resnet18', size: 512, minutes: 4, recipe: light },
  { model: 'yolo9000-resnet18', size: 704, minutes: 7.5, recipe: { ...brisk, learningRate: 7e-4 } },
  { model: 'yolov1-resnet18', size: 384, minutes: 4, config: { dropout: 0.1 }, recipe: light },
  { model: 'dpm-resnet18', size: 416, minutes: 3, recipe: brisk },
  { model: 'dpm', size: 640, minutes: 5, recipe: { ...brisk, learningRate: 5e-3 } },
  { model: 'mask-rcnn-resnet18-fpn', size: 384, minutes: 1.5, data: 'fruits-nuts' },
];

/** With `searched`, the proposals are found beforehand. */
async function medianLatency(detector, samples, searched = false) {
  const times = [];
  for (const { file } of samples.slice(0, 21)) {
    const proposals = searched ? await detector.propose(file) : undefined;
    const start = performance.now();
    await detector.detect(file, { proposals });
    times.push(performance.now() - start);
  }
  return `${times.sort((a, b) => a - b)[times.length >> 1].toFixed(0)} ms`;
}

async function measure({ model, size, minutes, config, recipe }, data, out, split) {
  const detector = await createDetector(model, {
    classes: data.classes,
    samples: data.splits.train,
    size,
    config,
  });
  const resume = existsSync(join(out, 'last.safetensors'));
  const { seconds } = await train(detector, data, { schedule: 'cosine', ...recipe, minutes, out, resume });
  const { box, mask, classes } = await evaluate(detector, data, { split });
  console.error(
    `${model}: AP50 of ${classes.map(({ name, ap50 }) => `${name} ${ap50?.toFixed(2)}`).join(', ')}`,
  );
  const values = [...detector.network.variables().values()].reduce((sum, variable) => sum + variable.size, 0);
  const latency = await medianLatency(detector, data.splits[split]);
  const alone = detector.network.proposals && (await medianLatency(detector, data.splits[split], true));
  const figure = (name) => `${box[name].toFixed(3)}${mask ? `, masks ${mask[name].toFixed(3)}` : ''}`;
  return [
    `\`${model}\``,
    size,
    `${(values / 1e6).toFixed(values < 1e6 ? 2 : 1)} M`,
    `${(seconds / 60).toFixed(1)} min`,
    figure('ap'),
    figure('ap50'),
    alone ? `${latency}, ${alone} without the search` : latency,
  ];
}

const { values, positionals } = parseArgs({
  options: { split: { type: 'string', default: 'test' } },
  allowPositionals: true,
});
const [dataFolder, folder, ...chosen] = positionals;
if (!folder) throw new Error('usage: node bench/models.mjs DATA_FOLDER OUT [--split val] [MODEL…]');
const loaders = { bccd: loadDataset, 'fruits-nuts': loadFruitsNuts };
console.log('| model | size | weights | training | AP | AP50 | latency |\n|---|--:|--:|--:|--:|--:|--:|');
for (const row of rows.filter(({ model }) => chosen.length === 0 || chosen.includes(model))) {
  const { data: name = 'bccd' } = row;
  const data = await loaders[name](join(dataFolder, name));
  console.log(`| ${(await measure(row, data, join(folder, row.model), values.split)).join(' | ')} |`);
}
