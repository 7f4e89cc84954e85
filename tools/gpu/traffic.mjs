// Counts the memory accesses of training steps under emulation, and fails if they are wasteful.
// It needs `build.sh det_cuda_counted`. Usage: node traffic.mjs [MODEL...], by default all of the table below.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { createDetector } from '../../packages/models/dist/index.js';
import { demangle, outputOf } from './machine-code.mjs';
import { withScenes } from './scenes.mjs';
import { createStep } from './step.mjs';

/** Options for `createDetector`. The emulated card has two multiprocessors, so small images fill it. */
const models = {
  'retinanet-resnet18-fpn': { size: 256 },
  'yolov3-resnet18': { size: 256 },
  yolo26n: { size: 256 },
  'detr-resnet18': { size: 256, config: { encoderLayers: 2, decoderLayers: 2 } },
  'mask-rcnn-resnet18-fpn': { size: 128, config: { sampledRegions: 32 } },
};
const batch = 2;
/** As many as COCO has, since their number decides how the heads' rows are aligned. */
const classes = Array.from({ length: 80 }, (_, index) => `class ${index}`);

/** The two ratios bind each of the kernels that together move this share of the bytes. */
const heavyShare = 0.9;
/** Over the least sectors of global memory. */
const mostSectorRatio = 1.3;
/** Over the passes that shared memory would make without bank conflicts. */
const mostWavefrontRatio = 1.25;
/** A launch is one long thread if a thread makes more than this many accesses, and this share of the launch's. */
const longThread = { accesses: 1000, share: 0.01 };

const plugin = fileURLToPath(new URL('../../native/build-cuda/cuda/det_cuda_counted.so', import.meta.url));
process.env.DET_CUDA_PLUGIN = plugin;

const symbols = [...outputOf('nm', ['--defined-only', plugin]).matchAll(/^(\w+) [tTW] (\S+)$/gm)];
const names = demangle(symbols.map(([, , symbol]) => symbol));
const nameAt = new Map(symbols.map(([, address], index) => [Number.parseInt(address, 16), names[index]]));

/** The launches of one step. native/cuda/emulation/counting/counts.h documents their counts. */
async function countStep(name, options, { splits }, folder) {
  const model = await createDetector(name, { ...options, classes, weights: 'none', device: 'cuda' });
  const { takeStep } = await createStep(model, splits.train, { rate: 0, weightDecay: 1e-4 });
  const log = join(folder, 'counts.jsonl');
  process.env.DET_EMULATED_COUNTS = log;
  await takeStep();
  delete process.env.DET_EMULATED_COUNTS;
  const launches = readFileSync(log, 'utf8').trim().split('\n').map(JSON.parse);
  return launches.map((launch) => ({ ...launch, kernel: nameAt.get(launch.address) }));
}

function summarise(launches) {
  const sum = (count) => launches.reduce((total, launch) => total + launch[count], 0);
  return {
    launches: launches.length,
    sectors: sum('sectors'),
    sectorRatio: sum('sectors') / sum('leastSectors') || 1,
    wavefrontRatio: sum('wavefronts') / sum('leastWavefronts') || 1,
    longestThread: Math.max(...launches.map(({ longestThread }) => longestThread)),
  };
}

/** Prints a row for each kernel, and gives the reasons to fail. */
function judge(launches) {
  const whole = { kernel: 'the whole step', ...summarise(launches) };
  const kernels = [...new Set(launches.map(({ kernel }) => kernel))]
    .map((kernel) => ({ kernel, ...summarise(launches.filter((launch) => launch.kernel === kernel)) }))
    .sort((a, b) => b.sectors - a.sectors);
  console.log('launches\tbytes\tsectors\tbanks\tlongest\tkernel');
  for (const row of [whole, ...kernels]) {
    const share = `${((100 * row.sectors) / whole.sectors).toFixed(1)}%`;
    const ratios = [row.sectorRatio, row.wavefrontRatio].map((ratio) => ratio.toFixed(2));
    console.log([row.launches, share, ...ratios, row.longestThread, row.kernel].join('\t'));
  }

  const failures = kernels
    .filter(({ sectors }) => sectors === 0)
    .map(({ kernel }) => `The counter saw no access by ${kernel}.`);
  let covered = 0;
  for (const { kernel, sectors, sectorRatio, wavefrontRatio } of kernels) {
    if (covered >= heavyShare * whole.sectors) break;
    covered += sectors;
    if (sectorRatio > mostSectorRatio)
      failures.push(`${kernel} touches over ${mostSectorRatio}× the least sectors.`);
    if (wavefrontRatio > mostWavefrontRatio) failures.push(`${kernel} has too many bank conflicts.`);
  }
  for (const { kernel, blocks, threadsOfBlock, accesses, longestThread } of launches) {
    if (longestThread <= Math.max(longThread.accesses, longThread.share * accesses)) continue;
    const threads = `${blocks} × ${threadsOfBlock} threads`;
    failures.push(`In ${kernel}, one of ${threads} makes ${longestThread} of ${accesses} accesses.`);
  }
  return failures;
}

const chosen = process.argv.slice(2);
for (const name of chosen.length > 0 ? chosen : Object.keys(models)) {
  if (!models[name]) throw new Error(`The table has no ${name}. It has ${Object.keys(models).join(', ')}.`);
  await withScenes({ train: batch, val: 1, size: models[name].size }, async (data, folder) => {
    console.log(name);
    for (const failure of judge(await countStep(name, models[name], data, folder))) {
      console.error(`${name}: ${failure}`);
      process.exitCode = 1;
    }
  });
}
