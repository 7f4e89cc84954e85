// det's side of a row.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import * as core from '../packages/core/dist/index.js';
import { loadDetector } from '../packages/models/dist/index.js';
import * as training from '../packages/train/dist/index.js';
import { inFolder, job, readTensors, serve, wallTime } from './side.mjs';

const engine = { device: 'cpu', precision: job.precision, threads: job.threads };
const weights = inFolder('weights.safetensors');
const readJson = async (name) => JSON.parse(await readFile(inFolder(name), 'utf8'));

function toOutputs({ detections }) {
  const rows = detections.flatMap(({ box, score, classId }) => [
    box.x1,
    box.y1,
    box.x2,
    box.y2,
    score,
    classId,
  ]);
  return {
    detections: rows,
    ...(detections[0]?.mask && { maskAreas: detections.map(({ mask }) => core.maskArea(mask)) }),
    ...(detections[0]?.keypoints && {
      keypoints: detections.flatMap(({ keypoints }) => keypoints.flatMap(({ x, y }) => [x, y])),
    }),
  };
}

async function quantized(detector) {
  const data = await training.loadDataset(join(job.data, 'coco-mini'));
  const { before, after } = await training.quantize(detector, data, { onWarning() {} });
  return { ap: [before.box.ap, after.box.ap] };
}

async function detectWith(detector, options) {
  const scores = job.int8 && (await quantized(detector));
  const { pixels } = await core.loadImage(inFolder('0.png'));
  const run = () => detector.detect(pixels, options);
  return { outputs: { ...toOutputs(await run()), ...scores }, measure: wallTime(run) };
}

const detectImported = async ({ model, size, detect }) =>
  detectWith(await loadDetector(model, { weights, size, ...engine }), detect);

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

/** Gives each line of `det detect --json`, with its time since the start. */
async function runCommand(source, flags) {
  const command = fileURLToPath(new URL('../apps/cli/bin/det.js', import.meta.url));
  const words = Object.entries({ ...flags, ...engine }).map(([flag, value]) => `--${flag}=${value}`);
  const start = performance.now();
  const child = spawn(process.execPath, [command, 'detect', source, '--json', ...words], {
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const closed = once(child, 'close');
  const lines = [];
  for await (const line of createInterface(child.stdout)) lines.push([line, performance.now() - start]);
  const [code] = await closed;
  if (code !== 0) throw new Error(`det detect ${source} ${words.join(' ')} failed.`);
  return lines.map(([line, milliseconds]) => ({ result: JSON.parse(line), milliseconds }));
}

const works = {
  async convolution() {
    const inputs = await readTensors('inputs');
    const outputs = {};
    const layers = [];
    for (const [at, { stride, padding, count }] of (await readJson('layers.json')).entries()) {
      const filter = core.tensor(inputs[`filter${at}`].data, inputs[`filter${at}`].shape);
      const build = ({ x }) => core.conv2d(x, filter, { stride, padding });
      const { y, time } = await kernelAlone('convolution', build, { x: inputs[`x${at}`] });
      outputs[`y${at}`] = y;
      layers.push({ time, count });
    }
    async function measure() {
      let total = 0;
      for (const layer of layers) {
        await layer.time();
        total += layer.count * (await layer.time());
      }
      return { milliseconds: total };
    }
    return { outputs, measure };
  },

  detect: detectImported,
  detectSet: detectImported,

  detectUltralytics: async ({ file, size, detect }) =>
    detectWith(await loadDetector(join(job.data, file), { size, ...engine }), detect),

  detectDarknet: async ({ cfg, size, detect }) =>
    detectWith(
      await loadDetector(join(job.data, cfg), { weights: inFolder('model.weights'), size, ...engine }),
      detect,
    ),

  /** The `det` command, from its start to its first line. */
  async startUp({ model, size, detect: { threshold, maxDetections } }) {
    const flags = { model, weights, size, threshold, 'max-detections': maxDetections };
    const run = async () => (await runCommand(inFolder('0.jpg'), flags))[0];
    return {
      outputs: toOutputs((await run()).result),
      measure: async () => ({ milliseconds: (await run()).milliseconds }),
    };
  },

  /** The `det` command, for each line after its first. */
  async detectFiles({ file, size, source, threshold }) {
    const run = () => runCommand(source, { model: join(job.data, file), size, threshold });
    // In a video, weaker detections continue tracks.
    const countOf = ({ result }) => result.detections.filter(({ score }) => score > threshold).length;
    async function measure() {
      const lines = await run();
      return { milliseconds: (lines.at(-1).milliseconds - lines[0].milliseconds) / (lines.length - 1) };
    }
    return { outputs: { counts: (await run()).map(countOf) }, measure };
  },

  async train({ model, size, width, height, batch: count, rate }) {
    const detector = await loadDetector(model, { weights, size, ...engine });
    const samples = (await readJson('objects.json')).map((rows, id) => ({
      id,
      file: inFolder(`${id}.jpg`),
      width,
      height,
      objects: rows.map(([x1, y1, x2, y2, classId]) => ({ box: { x1, y1, x2, y2 }, classId })),
    }));
    const trained = [...detector.network.variables()].filter(([, variable]) => variable.trainable);
    const takeStep = training.createTrainingStep(detector, new training.Optimiser('sgd', new Map(trained)));
    const options = { batch: count, seed: 0, augmentation: training.noAugmentation };
    let step = 0;
    async function run() {
      const batch = await new training.Batches(detector, samples.splice(0, count), options).at(0);
      // The peer samples anchors and regions by these seeds.
      batch.inputs.seeds.data.set(batch.samples.map(({ id }) => id));
      const { losses, applied } = await takeStep(batch, rate, step++);
      if (!applied) throw new Error(`Step ${step} was not finite.`);
      return Object.values(losses).reduce((sum, loss) => sum + loss);
    }
    return { outputs: { losses: [await run(), await run()] }, measure: wallTime(run) };
  },

  async score() {
    async function run() {
      const start = performance.now();
      const { splits, ...rest } = await training.loadDataset(inFolder('instances_val.json'));
      const detections = await training.readDetections(
        inFolder('results.json'),
        { splits, ...rest },
        splits.val,
      );
      const loaded = performance.now();
      const { box, mask } = training.scoreDetections(splits.val, detections, { classes: rest.classes });
      return {
        figures: mask ?? box,
        times: { milliseconds: performance.now() - loaded, fromFiles: performance.now() - start },
      };
    }
    return {
      outputs: { figures: Object.values((await run()).figures) },
      measure: async () => (await run()).times,
    };
  },

  async selectiveSearch({ files, count }) {
    const run = () =>
      Promise.all(files.map((file) => core.selectiveSearch(file, { count, threads: job.threads })));
    const time = wallTime(run);
    return {
      outputs: { ...(await run()) },
      measure: async () => ({ milliseconds: (await time()).milliseconds / files.length }),
    };
  },

  async roiAlign({ direction, regions, size, scale }) {
    const levels = core.full([1, regions], 0, 'i32');
    const pool = ({ map, boxes }) =>
      core.roiAlign([map], boxes, levels, { size, scales: [scale], samples: 2, aligned: false });
    const back = (given) => core.gradients(pool(given).mul(given.gradient).sum(), [given.map])[0];
    const [kernel, build] = direction === 'forward' ? ['roiAlign', pool] : ['roiAlignGradient', back];
    const { y, time } = await kernelAlone(kernel, build, await readTensors('inputs'));
    return { outputs: { y }, measure: async () => ({ milliseconds: await time() }) };
  },

  async nms({ count, iou }) {
    const inputs = await readTensors('inputs');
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
      measure: wallTime(() => suppress(inputs)),
    };
  },
};

await serve(works);
