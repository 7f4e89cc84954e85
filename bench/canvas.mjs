// Times what a canvas costs when a detector first sees it: the first detection in an image less the second.
// Usage: pnpm build && node bench/canvas.mjs MODEL
import { loadDetector } from '../packages/models/dist/index.js';
import { time } from './parts/timing.mjs';

const [model] = process.argv.slice(2);
if (!model) throw new Error('usage: node bench/canvas.mjs MODEL');

const detector = await loadDetector(model, { size: 640 });

/** Milliseconds of waiting, and of work on all threads, which include those of V8's compiler. */
async function measure(image) {
  const start = process.cpuUsage();
  const wall = await time(() => detector.detect(image));
  const { user, system } = process.cpuUsage(start);
  return { wall, cpu: (user + system) / 1000 };
}

async function costOf(width, height) {
  const image = { width, height, data: new Uint8Array(3 * width * height) };
  const [first, second] = [await measure(image), await measure(image)];
  return { wall: first.wall - second.wall, cpu: first.cpu - second.cpu };
}

// The first canvas also packs the filters.
await costOf(640, 640);
const costs = [];
for (const side of [480, 448, 416, 512, 384]) costs.push(await costOf(640, side), await costOf(side, 640));
const meanOf = (key) => (costs.reduce((sum, cost) => sum + cost[key], 0) / costs.length).toFixed(1);
console.log(`a new canvas: ${meanOf('wall')} ms, and ${meanOf('cpu')} ms of CPU time`);
