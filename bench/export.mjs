// Exports a model, checks the file on photos, and times it in onnxruntime-node beside det, on the first of them.
// Usage: pnpm build && node bench/export.mjs --model M [--weights W] [--size N] [--runs N] PHOTO…
// An architecture's name with `--weights none` gets seeded weights and COCO's classes.
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { loadImage } from '../packages/core/dist/index.js';
import { cocoClasses, createDetector, exportOnnx, loadDetector } from '../packages/models/dist/index.js';
import { scratchFolder } from '../tools/parts/scratch.mjs';
import { medianTime } from './parts/timing.mjs';

process.env.ORT_DISABLE_TELEMETRY = '1';
const { InferenceSession, Tensor } = await import('onnxruntime-node');

const text = { type: 'string' };
const { values, positionals: photos } = parseArgs({
  options: { model: text, weights: text, size: text, runs: { ...text, default: '9' } },
  allowPositionals: true,
});
if (!values.model || photos.length === 0) throw new Error('usage: node bench/export.mjs --model M PHOTO…');

const options = { weights: values.weights, size: values.size && Number(values.size), precision: 'f32' };
const detector = await (values.weights === 'none'
  ? createDetector(values.model, { ...options, classes: [...cocoClasses] })
  : loadDetector(values.model, options));
const { pixels } = await loadImage(photos[0]);
const { width, height } = pixels;

async function latency(work) {
  await work();
  return `${(await medianTime(Number(values.runs), work)).toFixed(1)} ms`;
}

const file = join(scratchFolder('export'), 'model.onnx');
console.log(`det in float32: ${await latency(() => detector.detect(pixels))}`);
const forms = { 'any size': { check: photos }, 'one size': { imageSize: { width, height }, check: false } };
for (const [form, choices] of Object.entries(forms)) {
  const start = performance.now();
  const { bytes, check } = await exportOnnx(detector, file, choices);
  const written = `${(bytes / 1e6).toFixed(1)} MB in ${((performance.now() - start) / 1e3).toFixed(1)} s`;
  const session = await InferenceSession.create(file, { intraOpNumThreads: availableParallelism() });
  const feeds = {
    image: new Tensor('uint8', pixels.data, [height, width, 3]),
    threshold: new Tensor('float32', [detector.threshold], []),
  };
  console.log(`${form}: ${await latency(() => session.run(feeds))}, ${written}, ${JSON.stringify(check)}`);
  await session.release();
}
