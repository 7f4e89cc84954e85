// Times the convolution's tiles on detectors' layers, with operands in bfloat16. The table serves to calibrate
// the costs in native/cuda/convolution/tiles.h. Usage: node tiles.mjs
import { addon } from '../../native/dist/index.js';
import { Random, resolveTarget } from '../../packages/core/dist/index.js';

/** Batch, side of the input, channels, filters, side of the filter, and stride. */
const layers = [
  [16, 80, 256, 256, 3, 1],
  [16, 160, 64, 64, 3, 1],
  [16, 80, 128, 128, 3, 1],
  [16, 20, 512, 512, 3, 1],
  [16, 160, 128, 128, 3, 2],
  [16, 160, 64, 256, 1, 1],
  [16, 80, 512, 128, 1, 1],
  [16, 40, 256, 1024, 1, 1],
  [16, 40, 1024, 256, 1, 1],
  [16, 640, 3, 64, 7, 2],
  [1, 160, 256, 256, 3, 1],
  [1, 80, 256, 256, 3, 1],
  [1, 40, 256, 256, 3, 1],
  [1, 20, 512, 512, 3, 1],
  [1, 160, 64, 256, 1, 1],
  [1, 40, 1024, 256, 1, 1],
  [1, 20, 2048, 512, 1, 1],
  [1, 5, 256, 256, 3, 1],
];
const kernels = ['convolution', 'convolutionDataGradient', 'convolutionFilterGradient'];
const [repeats, period] = [40, 2 ** 16];

resolveTarget({ device: 'cuda' });
const random = new Random(1);
const noise = addon.createBuffer(4 * period);
await addon.write(
  noise,
  Float32Array.from({ length: period }, () => random.next() - 0.5),
);

const sizeOf = (shape) => shape.reduce((size, extent) => size * extent);

/** A call that fills an operand with noise. Random values matter, since a card runs faster on zeros. */
function fill(operand) {
  const size = sizeOf(operand.shape);
  const row = Math.min(size & -size, period);
  const attributes = { steps: [0, 0, 0, 0, 0], views: [2, 0, size / row, row, 0, 1], results: [0] };
  const inputs = [{ dtype: 'f32', shape: [period], place: { buffer: noise } }];
  return { kernel: 'elementwise', inputs, outputs: [operand], attributes };
}

const run = (calls) => {
  const program = addon.createProgram('cuda', calls, []);
  return () => addon.run(program, [], [], 1);
};

async function microseconds(call) {
  const launch = run(Array(repeats).fill(call));
  await launch();
  const start = performance.now();
  await launch();
  return (1000 * (performance.now() - start)) / repeats;
}

console.log('layer\tdirection\tµs as chosen\tTFLOP/s\tµs with each tile');
for (const layer of layers) {
  const [batch, side, channels, filters, taps, stride] = layer;
  const [input, output] = [
    [side, side, channels],
    [side / stride, side / stride, filters],
  ];
  const operandOf = (dtype, shape) => ({
    dtype,
    shape,
    place: { buffer: addon.createBuffer(4 * sizeOf(shape)) },
  });
  const [x, y] = [input, output].map((shape) => operandOf('bf16', [batch, ...shape]));
  const filter = operandOf('f32', [filters, taps, taps, channels]);
  const pair = (value) => [value, value];
  const geometry = {
    kernel: pair(taps),
    stride: pair(stride),
    padding: pair(taps >> 1),
    dilation: pair(1),
    groups: 1,
  };
  for (const direction of batch > 1 ? [0, 1, 2] : [0]) {
    const { algorithm, packedBytes } = addon.planConvolution('cuda', {
      ...geometry,
      input,
      output,
      direction,
      reduced: 1,
    });
    const attributes = {
      ...geometry,
      algorithm,
      direction,
      activation: 0,
      lateResidual: 0,
      plannedBatch: batch,
    };
    const packed = operandOf('u8', [packedBytes]);
    const packing =
      direction < 2 ? [{ kernel: 'packFilter', inputs: [filter], outputs: [packed], attributes }] : [];
    await run([fill(x), fill(y), fill(filter), ...packing])();
    const [result, ...inputs] = [
      [y, x, packed],
      [x, y, packed],
      [filter, x, y],
    ][direction];
    const times = [];
    for (const forced of [{}, { tile: 0 }, { tile: 1 }, { tile: 2 }, { tile: 3 }]) {
      const call = {
        kernel: kernels[direction],
        inputs,
        outputs: [result],
        attributes: { ...attributes, ...forced },
      };
      times.push(await microseconds(call));
    }
    const [chosen, ...others] = times.map((time) => time.toFixed(1));
    const rate = (2 * sizeOf(y.shape) * taps * taps * channels) / times[0] / 1e6;
    console.log([layer.join(' '), direction, chosen, rate.toFixed(0), others.join(' ')].join('\t'));
  }
}
