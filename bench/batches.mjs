// Times the way from images to a network's input. It prints tables of bench/results.md.
//
//   node bench/batches.mjs resize                 the kernel alone
//   node bench/batches.mjs start                  planning the batches of 100,000 images
//   node bench/batches.mjs epoch DATA [THREADS]   training steps with and without mosaic
import { compile, Random } from '../packages/core/dist/index.js';
import { createDetector } from '../packages/models/dist/index.js';
import { imageArguments, resizedSize, toImageBatch } from '../packages/models/dist/internal.js';
import { Batches, createTrainingStep, loadDataset, Optimiser } from '../packages/train/dist/index.js';
import { median, time } from './parts/timing.mjs';

const [mode, path] = process.argv.slice(2);
const threads = Number(process.argv[4]) || undefined;
const preprocessingAt = (size) => ({
  size,
  fit: 'inside',
  antialias: true,
  mean: [9, 9, 9],
  deviation: [5, 5, 5],
});

async function resize() {
  for (const [width, height, size] of [
    [320, 240, 320],
    [640, 480, 320],
    [1024, 768, 320],
    [1920, 1080, 640],
    [4000, 3000, 1333],
    [4000, 3000, 320],
  ]) {
    const preprocessing = preprocessingAt(size);
    const pixels = { width, height, data: new Uint8Array(width * height * 3).fill(7) };
    const canvas = resizedSize(pixels, preprocessing);
    const run = compile((inputs) => ({ pixels: toImageBatch(inputs, canvas, preprocessing).pixels }));
    const times = [];
    for (let round = 0; round < 21; round++) {
      const calls = await run.profile(imageArguments([{ pixels, ...canvas }]));
      times.push(calls.reduce((sum, call) => sum + call.milliseconds, 0));
    }
    console.log(`${width}×${height} to ${size}: ${median(times).toFixed(2)} ms`);
  }
}

async function start() {
  const random = new Random(0);
  const object = { classId: 0, box: { x1: 1, y1: 1, x2: 9, y2: 9 }, crowd: false };
  const samples = Array.from({ length: 100_000 }, () => {
    const [width, height] = [0, 1].map(() => Math.round(random.between(200, 640)));
    const objects = Array(Math.round(-10 * Math.log(1 - random.next()))).fill(object);
    return {
      width,
      height,
      objects,
      image: () => ({ width, height, data: new Uint8Array(width * height * 3) }),
    };
  });
  const model = { network: { stride: 32 }, preprocessing: preprocessingAt(640) };
  const options = { batch: 4, seed: 0, augmentation: { mosaic: 1 } };
  const taken = await time(() => new Batches(model, samples, options).at(0));
  const boxes = samples.reduce((sum, { objects }) => sum + objects.length, 0);
  console.log(`${samples.length} images and ${boxes} boxes to the first batch: ${taken.toFixed(0)} ms`);
}

/** Each recipe takes the same steps of one epoch, in turns of a few. */
async function epoch() {
  const [skipped, rounds, stepsEach] = [5, 6, 3];
  const { classes, splits } = await loadDataset(path);
  // A light network, beside which loading weighs the most.
  const model = await createDetector('yolov3-tiny', { classes, size: 320, weights: 'none', threads });
  const takeStep = createTrainingStep(model, new Optimiser('adamw', model.network.variables()));
  const recipes = { plain: {}, mosaic: { mosaic: 1 }, all: { mosaic: 1, mixup: 1, rotate: 10 } };
  const [runs, compiled] = [[], new Set()];
  for (const [name, recipe] of Object.entries(recipes)) {
    const options = { batch: 4, seed: 0, augmentation: { scale: [1, 1], ...recipe } };
    const [cached, uncached] = [2 ** 30, 0].map(
      (cacheBytes) => new Batches(model, splits.train, { ...options, cacheBytes }),
    );
    // Fills the cache and compiles every program. A rate of 0 leaves each recipe the same weights.
    for (let step = 0; step < skipped + rounds * stepsEach + 2; step++) {
      const batch = await cached.at(step);
      const key = JSON.stringify([batch.canvas, batch.inputs.labels.shape, batch.inputs.images.length]);
      if (!compiled.has(key)) await takeStep(batch, 0, 0);
      compiled.add(key);
    }
    for (const [cache, batches] of Object.entries({ cached, uncached })) {
      const stream = batches.from(0);
      for (let step = 0; step < skipped; step++) await stream.next();
      runs.push({ name: `${name}, ${cache}`, stream, wall: 0, cpu: 0 });
    }
  }
  for (let round = 0; round < rounds; round++) {
    for (const run of runs) {
      const before = process.cpuUsage();
      run.wall += await time(async () => {
        let running;
        // As in the trainer, each step is queued before the last has ended.
        for (let step = 0; step < stepsEach; step++) {
          const next = takeStep((await run.stream.next()).value, 0, 0);
          await running;
          running = next;
        }
        await running;
      });
      const { user, system } = process.cpuUsage(before);
      run.cpu += (user + system) / 1000;
    }
  }
  const each = (total) => (total / (rounds * stepsEach)).toFixed(0);
  for (const { name, wall, cpu } of runs)
    console.log(`${name}: ${each(wall)} ms a step, ${each(cpu)} ms of CPU`);
}

await { resize, start, epoch }[mode]();
