// det's side of one row, for run.mjs. Each work gives its outputs, and a function that times one more run.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import * as core from '../packages/core/dist/index.js';
import { loadDetector } from '../packages/models/dist/index.js';
import { Batches, createTrainingStep, Optimiser } from '../packages/train/dist/index.js';

const { work, options, folder, precision, threads } = JSON.parse(process.argv[2]);
const engine = { device: 'cpu', precision, threads };
const weights = join(folder, 'weights.safetensors');
const readJson = async (name) => JSON.parse(await readFile(join(folder, name), 'utf8'));
const readInputs = async () =>
  Object.fromEntries((await core.readSafetensors(join(folder, 'inputs.safetensors'))).tensors);

const wallTime = (run) => async () => {
  const start = performance.now();
  await run();
  return performance.now() - start;
};

/**
 * One kernel, without the copies between JavaScript and the engine, which a model does not make between its layers.
 * The timed program gives a sum, so that the kernel writes to the arena as it does in a model.
 */
async function kernelAlone(kernel, build, inputs) {
  const { y } = await core.compile((given) => ({ y: build(given) }), engine)(inputs);
  const summed = core.compile((given) => ({ sum: build(given).sum() }), engine);
  await summed(inputs);
  const time = async () => (await summed.profile(inputs)).find((call) => call.kernel === kernel).milliseconds;
  return { y: y.data, time };
}

const works = {
  async convolution() {
    const inputs = await readInputs();
    const outputs = {};
    const layers = [];
    for (const [at, { stride, padding, count }] of (await readJson('layers.json')).entries()) {
      const filter = core.tensor(inputs[`filter${at}`].data, inputs[`filter${at}`].shape);
      const build = ({ x }) => core.conv2d(x, filter, { stride, padding });
      const { y, time } = await kernelAlone('convolution', build, { x: inputs[`x${at}`] });
      outputs[`y${at}`] = y;
      layers.push({ time, count });
    }
    async function time() {
      let total = 0;
      for (const layer of layers) {
        await layer.time();
        total += layer.count * (await layer.time());
      }
      return total;
    }
    return { outputs, time };
  },

  async detect({ model, size, detect }) {
    const detector = await loadDetector(model, { weights, size, ...engine });
    const { pixels } = await core.loadImage(join(folder, '0.png'));
    const run = () => detector.detect(pixels, detect);
    const rows = (await run()).detections.flatMap(({ box: { x1, y1, x2, y2 }, score, classId }) => [
      x1,
      y1,
      x2,
      y2,
      score,
      classId,
    ]);
    return { outputs: { detections: rows }, time: wallTime(run) };
  },

  async train({ model, width, height, batch: count, rate }) {
    const detector = await loadDetector(model, { weights, size: width, ...engine });
    const samples = (await readJson('objects.json')).map((rows, id) => ({
      id,
      file: join(folder, `${id}.png`),
      width,
      height,
      objects: rows.map(([x1, y1, x2, y2, classId]) => ({ box: { x1, y1, x2, y2 }, classId })),
    }));
    const augmentation = { flip: 0, scale: [1, 1] };
    const batch = await new Batches(detector, samples, { batch: count, seed: 0, augmentation }).at(0);
    // The peer samples anchors and regions by these seeds.
    batch.inputs.seeds.data.set(batch.samples.map(({ id }) => id));
    const trained = [...detector.network.variables()].filter(([, variable]) => variable.trainable);
    const takeStep = createTrainingStep(detector, new Optimiser('sgd', new Map(trained)));
    let step = 0;
    async function run() {
      const { losses, applied } = await takeStep(batch, rate, step++);
      if (!applied) throw new Error(`Step ${step} was not finite.`);
      return Object.values(losses).reduce((sum, loss) => sum + loss);
    }
    return { outputs: { losses: [await run(), await run()] }, time: wallTime(run) };
  },

  async roiAlign({ direction, regions, size, scale }) {
    const levels = core.full([1, regions], 0, 'i32');
    const pool = ({ map, boxes }) =>
      core.roiAlign([map], boxes, levels, { size, scales: [scale], samples: 2, aligned: false });
    const back = (given) => core.gradients(pool(given).mul(given.gradient).sum(), [given.map])[0];
    const [kernel, build] = direction === 'forward' ? ['roiAlign', pool] : ['roiAlignGradient', back];
    const { y, time } = await kernelAlone(kernel, build, await readInputs());
    return { outputs: { y }, time };
  },

  async nms({ count, iou }) {
    const inputs = await readInputs();
    const suppress = core.compile(({ boxes, scores }) => {
      const order = core.topK(scores, count);
      const kept = core.nms(core.gather(boxes, order), core.full([1, count], 0, 'i32'), {
        iou,
        limit: count,
      });
      return { picks: core.gather(order, kept) };
    }, engine);
    const { picks } = await suppress(inputs);
    return {
      outputs: { picks: picks.data.filter((pick) => pick >= 0) },
      time: wallTime(() => suppress(inputs)),
    };
  },
};

const { outputs, time } = await works[work](options);
const stored = Object.entries(outputs).map(([name, values]) => [
  name,
  { dtype: 'f32', shape: [values.length], data: new Float32Array(values) },
]);
await core.writeSafetensors(join(folder, 'det.safetensors'), new Map(stored));
console.log('{}');
for await (const _ of createInterface(process.stdin)) {
  console.log(
    JSON.stringify({ milliseconds: await time(), peakBytes: 1024 * process.resourceUsage().maxRSS }),
  );
}
