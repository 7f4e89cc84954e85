// Compares one seeded model on the GPU with the CPU in float32: its detections, and a training step's losses and
// gradients. It prints one line, and fails if they differ by more than rounding explains.
// Usage: node parity.mjs MODEL [OPTIONS], where OPTIONS is JSON for createDetector. `precision` is the GPU's, by
// default 'f32'.
import { BatchNorm, Module, Random } from '../../packages/core/dist/index.js';
import { createDetector } from '../../packages/models/dist/index.js';
import { ResidualBlock } from '../../packages/models/dist/parts/index.js';
import { isSameBox, leastDetections, toRows } from './agreement.mjs';
import { withScenes } from './scenes.mjs';
import { createStep } from './step.mjs';

const [name, given = '{}'] = process.argv.slice(2);
const options = { weights: 'none', precision: 'f32', ...JSON.parse(given) };

/**
 * How much a network amplifies rounding depends on the network. So the yardstick is the CPU's own error when each
 * weight is nudged by up to the GPU's unit of rounding, which is as much noise as rounding both factors of each
 * product. In float32 it is the order of the sums that differs, which is worth about 16 units.
 */
const units =
  options.precision === 'f32' ? { detect: 2 ** -20, train: 2 ** -20 } : { detect: 2 ** -11, train: 2 ** -8 };
/** The GPU also rounds sums of feature maps and their gradients, and one nudge is only a sample. */
const margin = 4;
const mostNudges = 3;

/**
 * Each relative error passes below `least`, and otherwise within the margin, but never above `most`, where a fault
 * could hide. A switched ReLU changes a gradient outright, so its error is about the root of the others.
 */
const measures = {
  scores: { least: margin * units.detect, margin, most: 0.05 },
  boxes: { least: margin * units.detect, margin, most: 0.05 },
  losses: { least: margin * units.train, margin, most: 0.1 },
  gradients: { least: Math.sqrt(margin * units.train), margin: Math.sqrt(margin), most: 0.7 },
};

/** The best detections of one side are sought among twice as many of the other's, so ties at the cut do no harm. */
const compared = 50;
/**
 * A seeded network gives neighbouring anchors almost the same score, so rounding decides which of them NMS keeps.
 * A wrong network matches almost none.
 */
const leastMatched = options.precision === 'f32' ? 0.8 : 0.5;
/** Until batch norm has statistics, a deep network's values grow so large that it detects nothing. */
const settlingSteps = 4;

const fill = (variable, value) => variable.set(new Float32Array(variable.size).fill(value));

/**
 * An untrained network is chaotic: ResNet-101 turns a change of 10⁻⁶ into a third of its gradient. It is calmer with
 * weak residual branches, and with fewer of the ReLUs after batch norm at their kink.
 */
async function calm(part) {
  if (part instanceof BatchNorm) return fill(part.bias, 1);
  if (!(part instanceof Module || Array.isArray(part))) return;
  for (const child of Object.values(part.whole ?? part)) await calm(child);
  const last = part instanceof ResidualBlock && part.layers.at(-1).norm;
  if (last) await Promise.all([fill(last.weight, 0.1), fill(last.bias, 0)]);
}

const valuesOf = (variables) => Promise.all([...variables.values()].map((variable) => variable.data()));

/** Each work starts from `weights`, the values of all the model's variables. */
async function createSide(model, samples) {
  // At a rate of 0 the weights stay, and without decay SGD's first velocity is the gradient.
  const { optimiser, takeStep } = await createStep(model, samples, { rate: 0, weightDecay: 0 });
  const variables = model.network.variables();
  const assign = (weights) => Promise.all([...variables.values()].map((each, at) => each.set(weights[at])));
  return {
    async settle() {
      await calm(model.network);
      const hasStatistics = [...variables.keys()].some((key) => key.endsWith('.variance'));
      for (let step = 0; hasStatistics && step < settlingSteps; step++) await takeStep();
      return valuesOf(variables);
    },
    async detect(weights) {
      await assign(weights);
      return toRows(await model.detect(samples[0].file, { threshold: 0, maxDetections: 2 * compared }));
    },
    async train(weights) {
      await assign(weights);
      for (const velocity of optimiser.state.values()) await fill(velocity, 0);
      return { losses: await takeStep(), gradients: await valuesOf(optimiser.state) };
    },
  };
}

function nudge(weights, unit, seed) {
  const random = new Random(seed);
  return weights.map((values) => values.map((value) => value * (1 + random.between(-unit, unit))));
}

const rootMeanSquare = (values) =>
  Math.sqrt(values.reduce((sum, value) => sum + value ** 2, 0) / values.length);

function distance(actual, expected) {
  let sum = 0;
  for (let at = 0; at < expected.length; at++) sum += ((actual ? actual[at] : 0) - expected[at]) ** 2;
  return Math.sqrt(sum);
}

const normOf = (values) => distance(undefined, values);

/** Each of the best `rows` that `others` holds too, with the nearest such one. */
function pairUp(rows, others) {
  return rows.slice(0, compared).flatMap((row) => {
    const same = others.filter((other) => isSameBox(row, other));
    return same
      .sort((a, b) => distance(row, a) - distance(row, b))
      .slice(0, 1)
      .map((other) => [row, other]);
  });
}

const errorsOf = {
  detect(actual, expected) {
    const pairs = [...pairUp(actual, expected), ...pairUp(expected, actual)];
    const sought = Math.min(compared, actual.length) + Math.min(compared, expected.length);
    const side = ([x1, y1, x2, y2]) => Math.max(1, x2 - x1, y2 - y1);
    return {
      matched: pairs.length >> 1,
      sought: sought >> 1,
      scores: rootMeanSquare(pairs.map(([a, b]) => a[4] - b[4])) / rootMeanSquare(pairs.map(([a]) => a[4])),
      boxes: rootMeanSquare(pairs.map(([a, b]) => distance(a.slice(0, 4), b.slice(0, 4)) / side(b) / 2)),
    };
  },

  /** Each weight counts alike, or the head's gradient would hide the backbone's. Some are zero but for rounding. */
  train(actual, expected) {
    const norms = expected.gradients.map(normOf);
    const leastNorm = rootMeanSquare(norms) / 100;
    const errors = expected.gradients.map(
      (values, at) => distance(actual.gradients[at], values) / Math.max(norms[at], leastNorm),
    );
    return {
      losses: distance(actual.losses, expected.losses) / normOf(expected.losses),
      gradients: rootMeanSquare(errors),
    };
  },
};

/** For each measure of one work: whether the GPU passed, and the figures. */
async function compare(work, cpu, gpu, weights) {
  const expected = await cpu[work](weights);
  const { matched, sought, ...found } = errorsOf[work](await gpu[work](weights), expected);
  const errors = Object.entries(found);
  const nudged = [];
  const nudgedError = (key) => Math.max(0, ...nudged.map((own) => own[key]));
  function passes([key, error]) {
    const { least, margin, most } = measures[key];
    return error <= Math.min(most, Math.max(least, margin * nudgedError(key)));
  }
  while (nudged.length < mostNudges && !errors.every(passes)) {
    nudged.push(errorsOf[work](await cpu[work](nudge(weights, units[work], nudged.length)), expected));
  }
  const results = errors.map(([key, error]) => {
    const own = nudged.length > 0 ? ` (nudged ${nudgedError(key).toExponential(1)})` : '';
    return { passed: passes([key, error]), text: `${key} ${error.toExponential(1)}${own}` };
  });
  if (work === 'train') return results;
  const passed = matched >= Math.max(leastDetections, leastMatched * sought);
  return [{ passed, text: `${matched} of ${sought} boxes match` }, ...results];
}

await withScenes({ train: 2, val: 1, size: options.size ?? 640 }, async ({ classes, splits }) => {
  const sideOn = async (engine) =>
    createSide(await createDetector(name, { ...options, classes, ...engine }), splits.train);
  const [cpu, gpu] = [await sideOn({ device: 'cpu', precision: 'f32' }), await sideOn({ device: 'cuda' })];
  const weights = await cpu.settle();
  const results = [
    ...(await compare('detect', cpu, gpu, weights)),
    ...(await compare('train', cpu, gpu, weights)),
  ];
  console.log(results.map(({ passed, text }) => (passed ? text : `WRONG: ${text}`)).join(', '));
  process.exitCode = results.every(({ passed }) => passed) ? 0 : 1;
});
