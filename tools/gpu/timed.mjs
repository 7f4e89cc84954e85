// det's side of one row of benchmark.mjs, on the files that peer.py wrote. It prints its outputs and the milliseconds
// of each turn, as JSON. Usage: node timed.mjs JOB
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { loadImage } from '../../packages/core/dist/index.js';
import { loadDetector } from '../../packages/models/dist/index.js';
import { toRows } from './agreement.mjs';
import { createStep } from './step.mjs';

const { work, options, folder, device, turns } = JSON.parse(process.argv[2]);

const works = {
  async detect(detector, { detect }) {
    const { pixels } = await loadImage(join(folder, '0.png'));
    const run = () => detector.detect(pixels, detect);
    return { outputs: { detections: toRows(await run()) }, run };
  },

  async train(detector, { width, height, rate }) {
    const samples = JSON.parse(await readFile(join(folder, 'objects.json'), 'utf8')).map((rows, id) => ({
      id,
      width,
      height,
      file: join(folder, `${id}.png`),
      objects: rows.map(([x1, y1, x2, y2, classId]) => ({ box: { x1, y1, x2, y2 }, classId })),
    }));
    const { takeStep } = await createStep(detector, samples, { rate, weightDecay: 1e-4 });
    const run = async () => (await takeStep()).reduce((sum, term) => sum + term);
    return { outputs: { losses: [await run(), await run()] }, run };
  },
};

const { model, size, config } = options;
const detector = await loadDetector(model, {
  weights: join(folder, 'model.safetensors'),
  size,
  config,
  device,
});
const { outputs, run } = await works[work](detector, options);
const times = [];
while (times.length < turns) {
  const start = performance.now();
  await run();
  times.push(performance.now() - start);
}
console.log(JSON.stringify({ outputs, times }));
