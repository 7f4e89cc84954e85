// Times one detection or one training step of a seeded model, whole and then kernel call by kernel call.
// The first line is the summary. Usage: node profile.mjs MODEL detect|train [OPTIONS], as JSON for createDetector,
// with `batch` for training.
import { loadImage } from '../../packages/core/dist/index.js';
import { createDetector } from '../../packages/models/dist/index.js';
import { withScenes } from './scenes.mjs';
import { createStep } from './step.mjs';

const [name, work, given = '{}'] = process.argv.slice(2);
const {
  batch = 1,
  repeats = 21,
  ...options
} = { size: 640, weights: 'none', device: 'cuda', ...JSON.parse(given) };

const works = {
  async detect(model, samples) {
    const { pixels } = await loadImage(samples[0].file);
    const settings = { threshold: 0.005, maxDetections: 100 };
    return { run: () => model.detect(pixels, settings), profile: () => model.profile(pixels, settings) };
  },
  async train(model, samples) {
    const { takeStep, profile } = await createStep(model, samples, { rate: 0, weightDecay: 0 });
    return { run: takeStep, profile };
  },
};

async function time(run) {
  const start = performance.now();
  await run();
  return performance.now() - start;
}

const sum = (calls) => calls.reduce((total, { milliseconds }) => total + milliseconds, 0);

await withScenes({ train: batch, val: 1, size: options.size }, async ({ classes, splits }) => {
  const { run, profile } = await works[work](
    await createDetector(name, { classes, ...options }),
    splits.train,
  );
  const first = await time(run);
  const times = [];
  while (times.length < repeats) times.push(await time(run));
  await profile();
  const calls = await profile();
  const kernels = [...new Set(calls.map(({ kernel }) => kernel))]
    .map((kernel) => ({ kernel, own: calls.filter((call) => call.kernel === kernel) }))
    .sort((a, b) => sum(b.own) - sum(a.own))
    .map(({ kernel, own }) => `${kernel} ×${own.length} ${sum(own).toFixed(2)}`);
  const median = times.sort((a, b) => a - b)[repeats >> 1];
  console.log(`${median.toFixed(2)} ms (first ${first.toFixed(0)}); one by one ${sum(calls).toFixed(2)} ms`);
  console.log(`${kernels.join(', ')}\n\nµs\tTFLOP/s\tGB/s\tkernel\tshapes`);
  for (const { kernel, shapes, milliseconds, operations, bytes } of calls) {
    const figures = [1e3 * milliseconds, operations / milliseconds / 1e9, bytes / milliseconds / 1e6];
    console.log([...figures.map((figure) => figure.toFixed(1)), kernel, shapes].join('\t'));
  }
});
