// One measurement of wide/run.mjs, in a process of its own so that its peak memory is its own.
import { execFileSync } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { listImages, loadImage, Random } from '../../packages/core/dist/index.js';
import { createDetector, loadDetector, pasteMask } from '../../packages/models/dist/index.js';
import * as training from '../../packages/train/dist/index.js';
import { peakMebibytes } from '../parts/peak-memory.mjs';
import { median, time } from '../parts/timing.mjs';

const { work, options } = JSON.parse(process.argv[2]);
const classesOf = (count) => Array.from({ length: count }, (_, index) => `class ${index}`);
/** With no threshold, an untrained model skips none of the work after its network. */
const everything = { threshold: 0, maxDetections: 100 };

/** The median of a few runs after a first one, and fewer where they are slow. */
async function warmTime(run) {
  await run();
  const times = [];
  while (times.length < 9 && times.reduce((sum, value) => sum + value, 0) < 700) times.push(await time(run));
  return median(times);
}

const untrained = ({ model, classes = 3, size, threads }) =>
  createDetector(model, { classes: classesOf(classes), weights: 'none', size, threads });

function randomBox(random, { width, height }) {
  const [x1, y1] = [random.between(0, 0.7) * width, random.between(0, 0.7) * height];
  return { x1, y1, x2: x1 + random.between(0.05, 0.3) * width, y2: y1 + random.between(0.05, 0.3) * height };
}

function randomSamples({ images, objects = 7, classes = 3, photo }) {
  const [random, size] = [new Random('samples'), { width: 640, height: 480 }];
  const object = () => ({
    box: randomBox(random, size),
    classId: Math.floor(random.next() * classes),
    area: 9000,
  });
  return Array.from({ length: images }, (_, id) => ({
    id,
    file: photo,
    ...size,
    objects: Array.from({ length: objects }, object),
  }));
}

async function trainingBatch({ batch = 2, augmentation = training.noAugmentation, ...options }) {
  const detector = await untrained(options);
  const samples = randomSamples({ ...options, images: 4 * batch });
  return {
    detector,
    batches: new training.Batches(detector, samples, { batch, seed: 0, augmentation, cacheBytes: 0 }),
  };
}

function runCommand(...words) {
  const command = fileURLToPath(new URL('../../apps/cli/bin/det.js', import.meta.url));
  return time(() => execFileSync(process.execPath, [command, ...words], { stdio: 'ignore' }));
}

/** The mean time that an image spends in the engine's kernels. */
async function kernelTime(detector, images) {
  let total = 0;
  for (const image of images) for (const call of await detector.profile(image)) total += call.milliseconds;
  return total / images.length;
}

const works = {
  async detect({ photo, count = 1, ...options }) {
    const detector = await untrained(options);
    // Selective Search has a row of its own.
    const proposals = detector.network.proposals && (await detector.propose(photo));
    const run = () =>
      detector.detect(count > 1 ? Array(count).fill(photo) : photo, { ...everything, proposals });
    return warmTime(run);
  },

  async train(options) {
    const { detector, batches } = await trainingBatch(options);
    const takeStep = training.createTrainingStep(
      detector,
      new training.Optimiser('adamw', detector.network.variables()),
    );
    return warmTime(async () => takeStep(await batches.at(0), 0, 0));
  },

  async augment(options) {
    const { batches } = await trainingBatch(options);
    let step = 0;
    return warmTime(() => batches.at(step++));
  },

  async loadModel({ folder, ...options }) {
    const file = join(folder, 'model.safetensors');
    await (await untrained(options)).save(file);
    return warmTime(() => loadDetector(file));
  },

  loadData: ({ data }) => warmTime(() => training.loadDataset(data)),

  async score({ classes = 80, ...options }) {
    const [samples, random] = [randomSamples({ ...options, classes }), new Random('detections')];
    const found = samples.map((sample) =>
      Array.from({ length: 100 }, (_, at) => ({
        classId: sample.objects[at % 7].classId,
        box: at < 5 ? sample.objects[at].box : randomBox(random, sample),
        score: random.next(),
      })),
    );
    return warmTime(() => training.scoreDetections(samples, found, { classes: classesOf(classes) }));
  },

  async paste({ width, height }) {
    const disc = Float32Array.from(
      { length: 28 * 28 },
      (_, at) => 1 - Math.hypot((at % 28) - 13.5, Math.floor(at / 28) - 13.5) / 26,
    );
    const [random, size] = [new Random('masks'), { width, height }];
    const boxes = Array.from({ length: 100 }, () => randomBox(random, size));
    return warmTime(() => boxes.map((box) => pasteMask(disc, 28, box, size)));
  },

  /** An epoch and an evaluation through the API, and through the command with its start-up. */
  async commands({ checkpoint, data, folder }) {
    const open = () => Promise.all([loadDetector(checkpoint), training.loadDataset(data)]);
    const flags = ['--model', checkpoint, '--data', data];
    const out = () => mkdtempSync(join(folder, 'run-'));
    return {
      train: [
        await time(async () => training.train(...(await open()), { epochs: 1, out: out() })),
        await runCommand('train', ...flags, '--epochs', '1', '--out', out()),
      ],
      eval: [
        await time(async () => training.evaluate(...(await open()), { split: 'all' })),
        await runCommand('eval', ...flags, '--split', 'all'),
      ],
    };
  },

  /** Milliseconds a photo. Each interface has seen every photo once, but for the command, which starts anew. */
  async interfaces({ checkpoint, photos, passes }) {
    const files = await listImages(photos);
    const detector = await loadDetector(checkpoint);
    const perPhoto = async (run) => {
      await run();
      return (await time(run)) / files.length;
    };
    const decoded = await Promise.all(files.map(async (file) => (await loadImage(file)).pixels));
    const encoded = await Promise.all(files.map((file) => readFile(file)));
    const command = (...inputs) => runCommand('detect', ...inputs, '--model', checkpoint, '--json');
    const startUp = await command(files[0]);
    return {
      decoding: await perPhoto(() => Promise.all(encoded.map((bytes) => loadImage(bytes)))),
      engine: await perPhoto(() => detector.detect(decoded)),
      kernels: await kernelTime(detector, decoded),
      api: await perPhoto(() => detector.detect(files)),
      startUp,
      command: ((await command(...Array(passes).fill(photos))) - startUp) / (passes * files.length - 1),
    };
  },
};

const before = process.memoryUsage.rss() / 2 ** 20;
const result = await works[work](options);
console.log(JSON.stringify({ result, mebibytes: peakMebibytes() - before }));
