// Detects in images of all sizes and forms, and checks that memory stays flat.
// Usage: pnpm build && node --expose-gc tools/checks/memory.mjs [CALLS] [MODEL_SIZE]
import { createRequire } from 'node:module';
import { setImmediate } from 'node:timers/promises';
import { ImageError, Random } from '../../packages/core/dist/index.js';
import { createDetector } from '../../packages/models/dist/index.js';
import { check } from '../parts/check.mjs';

const sharp = createRequire(new URL('../../packages/models/', import.meta.url))('sharp');
const [calls = 10_000, size = 160] = process.argv.slice(2).map(Number);
const [rounds, callers, longestSide] = [10, 8, 8 * size];

const detector = await createDetector('retinanet-resnet18-fpn', {
  classes: ['a', 'b'],
  size,
  weights: 'none',
  config: { stemChannels: 8, channels: 16, depth: 1 },
});
const random = new Random(0);
const ramp = new Uint8Array(3 * longestSide ** 2).map((_, at) => at >> 4);
// One signal outlives all the calls, as a service's does.
const { signal } = new AbortController();

/** Raw pixels, a JPEG or a PNG. One in 16 is cut short, and one in 16 is tiled. */
async function call(index) {
  const [width, height] = [0, 1].map(() => Math.ceil(longestSide * random.next() ** 2));
  const data = ramp.subarray(0, 3 * width * height);
  const format = [undefined, 'jpeg', undefined, 'png'][index % 4];
  const image = format && sharp(data, { raw: { width, height, channels: 3 } });
  const input = (await image?.toFormat(format, { compressionLevel: 0 }).toBuffer()) ?? {
    data,
    width,
    height,
  };
  if (index % 16 === 1) {
    return (
      (await detector.detect(input.subarray(0, 100), { signal }).catch((error) => error)) instanceof
      ImageError
    );
  }
  const tile = index % 16 === 2 && 4 * size;
  const result = await detector.detect(input, { threshold: 0, maxDetections: 20, tile, signal });
  return result.width === width && result.height === height;
}

/** In megabytes. Native memory is freed a turn of the event loop after its collection. */
async function settledMemory() {
  for (let pass = 0; pass < 3; pass++) await setImmediate(globalThis.gc());
  const { rss, heapUsed, external } = process.memoryUsage();
  return { resident: rss / 1e6, held: (heapUsed + external) / 1e6 };
}

const history = [];
let [started, right] = [0, 0];
for (let round = 1; round <= rounds; round++) {
  const keepCalling = async () => {
    while (started < (calls * round) / rounds) if (await call(started++)) right++;
  };
  await Promise.all(Array.from({ length: callers }, keepCalling));
  history.push(await settledMemory());
  const { resident, held } = history.at(-1);
  console.log(
    `${started} calls: ${resident.toFixed(0)} MB resident, ${held.toFixed(1)} MB held by JavaScript`,
  );
}

/** The first half fills the cache of programs and the allocator's pools. */
const growth = (name) => Math.max(0, Math.round(history.at(-1)[name] - history[rounds / 2 - 1][name]));
check('right results', right, calls);
check('growth of resident memory over the second half, in MB', growth('resident'), 0, 30);
check('growth of what JavaScript holds, in MB', growth('held'), 0, 4);
