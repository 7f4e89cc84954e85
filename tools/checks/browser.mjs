// Exports models for any size of image, runs the files in Chromium on each of onnxruntime-web's providers, and compares
// their detections with det's, as sets. WebGPU runs on SwiftShader, which is slow, so the sizes are small.
// Usage: browser.mjs [--provider wasm|webgpu|jsep]… [--size 160] [--weight-type TYPE] [--photo FILE]… [MODEL…]
// A model is what `--model` takes, or seeded:NAME for an untrained one. The default ones need no download.
// A photo must be under four times the size, or the page shrinks it.
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { loadImage, Random } from '../../packages/core/dist/index.js';
import { findMissing, isNear, isSame } from '../../packages/models/dist/export/agreement.js';
import {
  createDetector,
  drawDetections,
  exportOnnx,
  loadDetector,
} from '../../packages/models/dist/index.js';
import { openOnnxPage, providers } from '../browsers/onnx-page.mjs';
import { chromiumPrograms, findProgram } from '../browsers/programs.mjs';
import { check } from '../parts/check.mjs';
import { scratchFolder } from '../parts/scratch.mjs';

const fixture = (name) =>
  fileURLToPath(new URL(`../../packages/models/src/export/fixtures/${name}.jpg`, import.meta.url));

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    provider: { type: 'string', multiple: true, default: Object.keys(providers) },
    size: { type: 'string', default: '160' },
    'weight-type': { type: 'string', default: 'float32' },
    photo: { type: 'string', multiple: true, default: ['coffee', 'astronaut'].map(fixture) },
  },
});
const models = positionals.length > 0 ? positionals : ['seeded:gfl-resnet18-lite', 'seeded:d-fine-n'];
const weightType = flags['weight-type'];
// As in the export's own check: near ties may swap, and more of them do with rounded weights.
const [isAlike, allowedShare] = weightType === 'float32' ? [isSame, 0.05] : [isNear, 0.2];

async function open(model) {
  const options = { size: Number(flags.size), precision: 'f32' };
  const [, seeded] = /^seeded:(.*)/.exec(model) ?? [];
  if (!seeded) return loadDetector(model, options);
  const detector = await createDetector(seeded, { ...options, classes: ['a', 'b', 'c'], weights: 'none' });
  // Layers that start at zero, as those that refine boxes do, would hide all that comes before them.
  for (const [name, variable] of detector.network.variables()) {
    const [values, random] = [await variable.data(), new Random(name)];
    if (variable.shape.length > 1 && !values.some(Boolean))
      await variable.set(values.map(() => random.between(-0.05, 0.05)));
  }
  return detector;
}

const chromium = findProgram(chromiumPrograms);
if (!chromium) throw new Error('There is no Chromium on PATH.');
const photos = await Promise.all(flags.photo.map(async (photo) => (await loadImage(photo)).pixels));
// As PNG, so that both sides see the same pixels.
const images = await Promise.all(photos.map((pixels) => drawDetections(pixels, [])));
const file = join(scratchFolder('browser'), 'model.onnx');
const page = await openOnnxPage(chromium);

try {
  for (const model of models) {
    const detector = await open(model);
    await exportOnnx(detector, file, { weightType, check: false });
    const expected = await detector.detect(photos, { threshold: 0 });
    for (const provider of flags.provider) {
      const name = `${basename(model)} on ${provider}`;
      const start = performance.now();
      const { results, dispatches, complaints } = await page
        .detect(readFileSync(file), images, { provider, threshold: 0 })
        .catch(({ message }) => ({ results: [], dispatches: 0, complaints: [message] }));
      const compare = (own, other) =>
        own.map(({ detections }, at) =>
          findMissing(detections, other[at]?.detections ?? [], photos[at], isAlike),
        );
      const both = [...compare(expected, results), ...compare(results, expected)];
      const [compared, missing] = ['compared', 'missing'].map(
        (list) => both.flatMap((each) => each[list]).length,
      );
      const seconds = ((performance.now() - start) / 1000).toFixed(0);
      console.log(
        `${name}: ${compared - missing} of ${compared} agree, both ways. ${dispatches} shaders ran, in ${seconds} s.`,
      );
      check(`${name} gives det's detections`, compared >= 40 && missing <= allowedShare * compared, true);
      check(`${name} used the GPU`, dispatches > 0, provider !== 'wasm');
      check(`${name} logged`, complaints.slice(0, 3).join('\n') || 'nothing', 'nothing');
    }
    detector.dispose();
  }
} finally {
  await page.close();
}
