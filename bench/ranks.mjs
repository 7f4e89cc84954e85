// Times the steps of a training, alone or on each rank of a launcher, and their communication.
// Usage: [mpirun -n 2] node bench/ranks.mjs DATA [--model M] [--size N] [--batch N] [--seconds N] [--sync-norm]
import { parseArgs } from 'node:util';
import { allReduce, compile, joinRanks, Variable } from '../packages/core/dist/index.js';
import { createDetector } from '../packages/models/dist/index.js';
import { Batches, createTrainingStep, loadDataset, Optimiser } from '../packages/train/dist/index.js';
import { medianTime } from './parts/timing.mjs';

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    model: { type: 'string', default: 'retinanet-resnet18-fpn' },
    size: { type: 'string', default: '640' },
    batch: { type: 'string', default: '4' },
    seconds: { type: 'string', default: '25' },
    'sync-norm': { type: 'boolean', default: false },
  },
});
const ranks = joinRanks();
const [batch, syncNorm] = [Number(flags.batch), flags['sync-norm']];
const data = await loadDataset(positionals[0]);
const model = await createDetector(flags.model, {
  ...{ classes: data.classes, size: Number(flags.size), weights: 'none', threads: 1 },
  // As when fine-tuning.
  config: { frozenNorm: !syncNorm, frozenStages: 2 },
});
const takeStep = createTrainingStep(model, new Optimiser('adamw', model.network.variables()), {
  ranks,
  syncNorm,
});
const options = { batch, seed: 0, ranks, augmentation: { scale: [1, 1] } };
const batches = new Batches(model, data.splits.train, options).from(0);
const next = async () => (await batches.next()).value;
const rate = 1e-5;

// The first step compiles. Later ones are queued one ahead, with a message between the ranks, as in `train`.
await takeStep(await next(), rate, 0);
const start = performance.now();
const elapsed = () => (performance.now() - start) / 1000;
let [steps, running] = [0, undefined];
while ((await ranks.first(elapsed)) < Number(flags.seconds)) {
  const queued = takeStep(await next(), rate, ++steps);
  await running;
  running = queued;
}
await running;
const seconds = elapsed();

const calls = await takeStep.profile(await next(), rate, steps + 1);
const named = (name) => calls.filter(({ kernel }) => kernel === name);
const total = (list, key) => list.reduce((sum, call) => sum + call[key], 0);
const waits = named('allReduceWait');
const result = {
  ranks: ranks.size,
  imagesPerSecond: (steps * batch * ranks.size) / seconds,
  stepMs: (1000 * seconds) / steps,
  allReduces: waits.length,
  megabytes: total(waits, 'bytes') / 1e6,
  waitingMs: await ranks.gather(() => total([...named('allReduceStart'), ...waits], 'milliseconds')),
  ...(ranks.size > 1 && { bareMs: await timeBare(waits.map(({ bytes }) => bytes / 4)) }),
};
if (ranks.rank === 0) console.log(JSON.stringify(result));

/** The median time of all-reduces of these sizes with nothing beside them. */
async function timeBare(sizes) {
  const variables = sizes.map((size) => new Variable([size]));
  const sum = compile(() => {
    for (const variable of variables) variable.update(allReduce);
    return {};
  }, model.engine);
  return medianTime(11, () => sum({}));
}
