// Times the way from images to a network's input. It prints the tables of docs/augmentation.md.
//
//   node tools/time-batches.mjs resize       the kernel alone
//   node tools/time-batches.mjs start        planning the batches of 100,000 images
//   node tools/time-batches.mjs epoch DATA   training steps with and without mosaic
import { compile, Random } from '../packages/core/dist/index.js';
import { createDetector, imageArguments, resizedSize, toImageBatch } from '../packages/models/dist/index.js';
import { Batches, createTrainingStep, loadDataset, Optimiser } from '../packages/train/dist/index.js';

const [mode, path] = process.argv.slice(2);
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const preprocessingAt = (size) => ({
  size,
  fit: 'inside',
  antialias: true,
  mean: [9, 9, 9],
  deviation: [5, 5, 5],
});

async function milliseconds(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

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
  const taken = await milliseconds(() => new Batches(model, samples, options).at(0));
  const boxes = samples.reduce((sum, { objects }) => sum + objects.length, 0);
  console.log(`${samples.length} images and ${boxes} boxes to the first batch: ${taken.toFixed(0)} ms`);
}

async function epoch() {
  const { classes, splits } = await loadDataset(path);
  const samples = new Random(0).shuffle(splits.train).slice(0, 64);
  const model = await createDetector('faster-rcnn-resnet18-fpn', { classes, size: 320 });
  const takeStep = createTrainingStep(model, new Optimiser('adamw', model.network.variables()));
  const recipes = { plain: {}, mosaic: { mosaic: 1 }, all: { mosaic: 1, mixup: 1, rotate: 10 } };
  const runs = Object.entries({ cached: undefined, uncached: 0 }).flatMap(([cache, cacheBytes]) =>
    Object.entries(recipes).map(([name, recipe]) => {
      const options = { batch: 4, seed: 0, cacheBytes, augmentation: { scale: [1, 1], ...recipe } };
      return { name: `${name}, ${cache}`, batches: new Batches(model, samples, options), times: [] };
    }),
  );
  const rounds = 3;
  // Compiles every program and fills the caches. A rate of 0 gives each run the same weights.
  const compiled = new Set();
  for (const { batches } of runs.filter(({ name }) => name.endsWith(' cached'))) {
    for (let step = 0; step < rounds * batches.stepsPerEpoch; step++) {
      const batch = await batches.at(step);
      const key = JSON.stringify([batch.canvas, batch.inputs.labels.shape, batch.inputs.images.length]);
      if (!compiled.has(key)) await takeStep(batch, 0, 0);
      compiled.add(key);
    }
  }
  for (let round = 0; round < rounds; round++) {
    for (const { batches, times } of runs) {
      const stream = batches.from(round * batches.stepsPerEpoch);
      async function train() {
        let running;
        // As in the trainer, each step is queued before the last has ended.
        for (let step = 0; step < batches.stepsPerEpoch; step++) {
          const next = takeStep((await stream.next()).value, 0, 0);
          await running;
          running = next;
        }
        await running;
      }
      times.push(await milliseconds(train));
    }
  }
  for (const { name, times } of runs) {
    console.log(`${name}: ${median(times).toFixed(0)} ms an epoch (${times.map(Math.round).join(', ')})`);
  }
}

await { resize, start, epoch }[mode]();
