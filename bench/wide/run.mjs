// Times det alone, away from the sizes that it was tuned at. bench/README.md gives the method.
// Usage: pnpm build && node bench/wide/run.mjs PHOTOS [families] [growth] [interfaces] [commands] [--model CHECKPOINT]… [--data DATASET]
import { execFileSync } from 'node:child_process';
import { mkdtemp, rm } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { listImages } from '../../packages/core/dist/index.js';
import { listModels } from '../../packages/models/dist/index.js';
import { generateScenes } from '../../packages/train/dist/index.js';
import { beside } from '../sides.mjs';

const sharp = createRequire(beside('../packages/core/'))('sharp');
const { values, positionals } = parseArgs({
  options: { model: { type: 'string', multiple: true, default: [] }, data: { type: 'string' } },
  allowPositionals: true,
});
const [photos, ...asked] = positionals;
if (!photos) throw new Error('Give a folder of photos: node bench/wide/run.mjs PHOTOS');
const folder = await mkdtemp(join(tmpdir(), 'det-wide-'));

function measure(work, options) {
  const words = [beside('wide/works.mjs'), JSON.stringify({ work, options })];
  return JSON.parse(execFileSync(process.execPath, words, { stdio: ['ignore', 'pipe', 'inherit'] }));
}

const printRow = (...cells) => console.log(`| ${cells.join(' | ')} |`);
const milliseconds = (value) => `${value.toFixed(value < 10 ? 1 : 0)} ms`;

function printHeader(...cells) {
  console.log();
  printRow(...cells);
  printRow('---', ...cells.slice(1).map(() => '--:'));
}

async function photoOf(width, height) {
  const file = join(folder, `${width}x${height}.jpg`);
  await sharp((await listImages(photos))[0])
    .resize(width, height, { fit: 'fill' })
    .toFile(file);
  return file;
}

async function families() {
  const [odd, usual] = [await photoOf(333, 517), await photoOf(640, 480)];
  printHeader('model', '1 class', '1,200 classes', 'one thread', 'training step');
  const onResNet = listModels().filter(
    ({ name, family }) => name.includes('resnet18') && family !== 'classifier',
  );
  for (const { name: model } of onResNet.filter(
    (one, at) => onResNet.findIndex(({ family }) => family === one.family) === at,
  )) {
    const detect = (options) => measure('detect', { model, size: 352, photo: odd, classes: 1, ...options });
    const results = [
      detect({}),
      detect({ classes: 1200 }),
      detect({ threads: 1 }),
      measure('train', { model, size: 352, photo: usual }),
    ];
    printRow(`\`${model}\``, ...results.map(({ result }) => milliseconds(result)));
  }
}

async function growth() {
  const photo = await photoOf(640, 480);
  const scenes = async (train) => {
    await generateScenes(join(folder, `${train}`), { train, val: 1, test: 0, size: 32 });
    return { data: join(folder, `${train}`) };
  };
  const detector = (model) => ({ model, size: 320, photo });
  const [twoStage, dense] = [detector('faster-rcnn-resnet18-fpn'), detector('retinanet-resnet18-fpn')];
  const mosaic = { ...dense, augmentation: { mosaic: 1, mixup: 0.5, rotate: 10 } };
  // A name, the work, its options, what changes in the larger job, and by what factor.
  const rows = [
    ['detect, size 320 to 1,024', 'detect', twoStage, { size: 1024 }, 10.2],
    [
      'detect, 1.2 to 12 megapixels',
      'detect',
      { ...dense, photo: await photoOf(1264, 948) },
      { photo: await photoOf(4000, 3000) },
      10,
    ],
    ['detect, 120 to 1,200 classes', 'detect', { ...dense, classes: 120 }, { classes: 1200 }, 10],
    ['detect, 1 to 16 images', 'detect', dense, { count: 16 }, 16],
    ['training step, batch 1 to 16', 'train', { ...dense, batch: 1 }, { batch: 16 }, 16],
    ['training step, 50 to 500 objects', 'train', { ...twoStage, objects: 50 }, { objects: 500 }, 10],
    ['drawing a mosaic batch, 4 to 40 images', 'augment', { ...mosaic, batch: 4 }, { batch: 40 }, 10],
    ['loading labels, 500 to 5,000 images', 'loadData', await scenes(500), await scenes(5000), 10],
    ['scoring, 5,000 to 50,000 images', 'score', { images: 5000 }, { images: 50_000 }, 10],
    ['scoring, 120 to 1,200 classes', 'score', { images: 1000, classes: 120 }, { classes: 1200 }, 10],
    [
      'pasting 100 masks, 1.2 to 12 megapixels',
      'paste',
      { width: 1264, height: 948 },
      { width: 4000, height: 3000 },
      10,
    ],
    [
      'loading a model, 3.7 to 38 M weights',
      'loadModel',
      { model: 'ssdlite320-mobilenet-v3', classes: 28, folder },
      { model: 'retinanet-resnet50-fpn', classes: 80 },
      10,
    ],
  ];
  printHeader('work', 'usual', 'larger', 'the job grows', 'time grows', 'memory grows');
  for (const [name, work, usual, larger, factor] of rows) {
    const [small, large] = [measure(work, usual), measure(work, { ...usual, ...larger })];
    const growths = ['result', 'mebibytes'].map((figure) => `${(large[figure] / small[figure]).toFixed(1)}×`);
    printRow(name, milliseconds(small.result), milliseconds(large.result), `${factor}×`, ...growths);
  }
}

function interfaces() {
  printHeader(
    'model',
    'decoding alone',
    'kernels alone',
    'API, on pixels',
    'API, on files',
    '`det detect`',
    'its start-up',
  );
  for (const checkpoint of values.model) {
    const { result } = measure('interfaces', { checkpoint, photos, passes: 3 });
    const { decoding, kernels, engine, api, command, startUp } = result;
    const perPhoto = [decoding, kernels, engine, api, command].map((value) => `${value.toFixed(1)} ms`);
    printRow(checkpoint, ...perPhoto, milliseconds(startUp));
  }
}

function commands() {
  if (!values.data)
    return console.error("Skipping 'commands', which needs --data and a --model of its classes.");
  printHeader('work', 'API', 'command');
  const { result } = measure('commands', { checkpoint: values.model[0], data: values.data, folder });
  for (const [name, times] of Object.entries(result)) printRow(name, ...times.map(milliseconds));
}

const parts = { families, growth, interfaces, commands };
try {
  for (const name of asked.length > 0 ? asked : Object.keys(parts)) await parts[name]();
} finally {
  await rm(folder, { recursive: true });
}
