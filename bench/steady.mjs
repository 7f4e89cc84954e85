// Measures the event loop's delay during `detect`, and resident memory over a long training.
// Usage: pnpm build && node bench/steady.mjs [delay|memory] [--photos FOLDER] [--model CHECKPOINT] [--steps N]
import { mkdtemp, rm } from 'node:fs/promises';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { listImages, loadImage } from '../packages/core/dist/index.js';
import { createDetector, loadDetector } from '../packages/models/dist/index.js';
import {
  Batches,
  createTrainingStep,
  generateScenes,
  loadDataset,
  Optimiser,
} from '../packages/train/dist/index.js';

const { values, positionals } = parseArgs({
  options: {
    photos: { type: 'string' },
    model: { type: 'string' },
    steps: { type: 'string', default: '1000' },
  },
  allowPositionals: true,
});
const calls = 100;
const model = 'faster-rcnn-resnet18-fpn';

/** Files of four sizes. They are square, so raw pixels of three other shapes join them. */
async function generateImages(folder) {
  const files = [];
  for (const size of [200, 480, 1024, 2000]) {
    await generateScenes(join(folder, `${size}`), { size, train: 1, val: 0, test: 0 });
    files.push(...(await listImages(join(folder, `${size}`, 'images/train'))));
  }
  const { width, data } = (await loadImage(files[2])).pixels;
  return [
    ...files,
    ...[400, 576, 768].map((height) => ({ width, height, data: data.subarray(0, 3 * width * height) })),
  ];
}

/** A new model draws its weights when it first runs, which a loaded one is spared. */
async function saveUntrained(folder) {
  const file = join(folder, 'untrained.safetensors');
  const detector = await createDetector(model, { classes: ['a', 'b', 'c'], size: 320, weights: 'none' });
  await detector.save(file);
  return file;
}

async function delay(folder) {
  const images = values.photos ? await listImages(values.photos) : await generateImages(folder);
  const inputs = Array.from({ length: calls }, (_, at) => images[at % images.length]);
  const detector = await loadDetector(values.model ?? (await saveUntrained(folder)));
  const detect = (input) => detector.detect(input, { threshold: 0.05 });
  const patterns = {
    'in turn, compiling for each new shape': async () => {
      const results = [];
      for (const input of inputs) results.push(await detect(input));
      return results;
    },
    'all at once': () => Promise.all(inputs.map(detect)),
  };
  console.log(
    `\n| ${calls} calls of detect | detections | median delay | 99th percentile | longest |\n|---|--:|--:|--:|--:|`,
  );
  for (const [name, run] of Object.entries(patterns)) {
    const histogram = monitorEventLoopDelay({ resolution: 1 });
    histogram.enable();
    // The histogram misses a stall before its first tick, and one after its last.
    await sleep(5);
    const results = await run();
    await sleep(5);
    histogram.disable();
    const found = results.reduce((sum, { detections }) => sum + detections.length, 0);
    const delays = [50, 99, 100].map((percent) => `${(histogram.percentile(percent) / 1e6).toFixed(1)} ms`);
    console.log(`| ${[name, found, ...delays].join(' | ')} |`);
  }
}

async function memory(folder) {
  await generateScenes(folder, { size: 64, train: 64, val: 1, test: 0 });
  const { classes, splits } = await loadDataset(folder);
  const config = { channels: 32, headWidth: 64, trainingProposals: 100, sampledRegions: 32 };
  const detector = await createDetector(model, { classes, size: 64, weights: 'none', config });
  const trained = [...detector.network.variables()].filter(([, variable]) => variable.trainable);
  const takeStep = createTrainingStep(detector, new Optimiser('sgd', new Map(trained)));
  const batches = new Batches(detector, splits.train, { batch: 2, seed: 0 }).from(0);
  const steps = Number(values.steps);
  console.log('\n| training step | loss | resident memory |\n|--:|--:|--:|');
  for (let step = 1; step <= steps; step++) {
    const { losses } = await takeStep((await batches.next()).value, 1e-3, step - 1);
    if (step % Math.ceil(steps / 10) !== 0) continue;
    const loss = Object.values(losses).reduce((sum, term) => sum + term);
    console.log(`| ${step} | ${loss.toFixed(3)} | ${(process.memoryUsage.rss() / 2 ** 20).toFixed(0)} MiB |`);
  }
  await batches.return();
}

// Memory goes first, so that the other part's garbage cannot hide growth.
const parts = { memory, delay };
const unknown = positionals.find((name) => !Object.hasOwn(parts, name));
if (unknown) throw new Error(`There is no part named '${unknown}'. The parts are memory and delay.`);
const folder = await mkdtemp(join(tmpdir(), 'det-steady-'));
console.log(cpus()[0].model.trim());
try {
  for (const name of positionals.length ? positionals : Object.keys(parts))
    await parts[name](join(folder, name));
} finally {
  await rm(folder, { recursive: true });
}
