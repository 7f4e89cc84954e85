// Times concurrent calls of `detect` at each batch size. It prints a table of bench/results.md.
// Usage: pnpm build && node bench/batching.mjs PHOTO [MODEL:SIZE…]
import { loadImage } from '../packages/core/dist/index.js';
import { createDetector } from '../packages/models/dist/index.js';
import { median, time } from './parts/timing.mjs';

const [photo, ...asked] = process.argv.slice(2);
const usual = [
  'ssdlite320-mobilenet-v3:320',
  'yolov3-tiny:416',
  'retinanet-resnet18-fpn:128',
  'retinanet-resnet18-fpn:320',
  'retinanet-resnet18-fpn:640',
];
const { pixels } = await loadImage(photo);
const [sizes, rounds, milliseconds] = [[1, 2, 4, 8, undefined], 3, 150];
const classes = Array.from({ length: 80 }, (_, index) => `class ${index}`);

console.log(
  `| model | size | ms an image, alone | ${sizes
    .slice(1)
    .map((size) => size ?? 'default')
    .join(' | ')} |`,
);
console.log(`|---|${'--:|'.repeat(1 + sizes.length)}`);
for (const [name, size] of (asked.length > 0 ? asked : usual).map((text) => text.split(':'))) {
  const detector = await createDetector(name, { classes, size: Number(size), weights: 'none' });
  const timeEach = async (maxBatch, count) => {
    detector.maxBatch = maxBatch;
    return (await time(() => detector.detect(Array(count).fill(pixels)))) / count;
  };
  // The first image runs alone, and this many then compile every size of batch.
  await timeEach(8, 16);
  const count = 1 + 8 * Math.ceil(milliseconds / (await timeEach(1, 4)) / 8);
  const times = sizes.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, maxBatch] of sizes.entries()) times[index].push(await timeEach(maxBatch, count));
  }
  const [alone, ...batched] = times.map(median);
  const gains = batched.map((each) => `${(alone / each).toFixed(2)}×`);
  console.log(`| \`${name}\` | ${size} | ${alone.toFixed(1)} | ${gains.join(' | ')} |`);
}
