// `pnpm test:cuda` runs these under emulation. Here they need a GPU.
import { beforeEach, expect, test } from 'vitest';
import { BatchNorm, Conv2d, compile, describeGpu, gradients, prepareImages, type Tensor } from '../index.ts';
import { random, toHost } from '../ops/fixtures/plain.ts';

const gpu = describeGpu();
beforeEach(({ skip }) => skip(!gpu.usable, gpu.reason));

const layers = [new Conv2d(3, 16, 3), new Conv2d(16, 16, 3), new Conv2d(16, 4, 1)];
const forward = (x: Tensor) => layers[2].forward(layers[1].forward(layers[0].forward(x).relu()).relu());

const canvas = { width: 8, height: 8, mean: [0, 0, 0], deviation: [255, 255, 255], antialias: false };
const detect = ({ image, placement, gain }) => ({
  y: forward(prepareImages([image], placement, canvas).mul(gain)),
});
const withGain = (gain: number) => ({
  image: { bytes: Uint8Array.from(random([192], 0, 255).data) },
  placement: { shape: [1, 5], data: Int32Array.of(8, 8, 8, 8, 0) },
  gain: { shape: [], data: Float32Array.of(gain) },
});

/** The type of the output of each call of `kernel`. */
const outputTypes = (program, kernel: string) =>
  `${program}`
    .split('\n')
    .filter((line) => line.startsWith(`${kernel} `))
    .map((line) => line.match(/→ (\w*)/)[1] || 'f32');

function relativeError(actual, expected) {
  return Math.hypot(...expected.map((value, at) => value - actual[at])) / Math.hypot(...expected);
}

test("inference keeps the maps between convolutions in float16, and a head's outputs in float32", async () => {
  const [run, reference] = [
    compile(detect, { device: 'cuda' }),
    compile(detect, { device: 'cpu', precision: 'f32' }),
  ];
  expect(outputTypes(run.program(withGain(1)), 'convolution')).toEqual(['f16', 'f16', 'f32']);
  expect(relativeError((await run(withGain(1))).y.data, (await reference(withGain(1))).y.data)).toBeLessThan(
    2e-3,
  );
});

test('an overflow of float16 gives the right result, in bfloat16 from then on', async () => {
  const [run, reference] = [
    compile(detect, { device: 'cuda' }),
    compile(detect, { device: 'cpu', precision: 'f32' }),
  ];
  const large = withGain(1e7);
  expect(relativeError((await run(large)).y.data, (await reference(large)).y.data)).toBeLessThan(2e-2);
  expect(outputTypes(run.program(withGain(1)), 'convolution')).toEqual(['bf16', 'bf16', 'f32']);
});

test('training keeps maps and their gradients in bfloat16 across a batch norm', async () => {
  const norm = new BatchNorm(16);
  const step = ({ x }) => {
    const y = layers[2].forward(layers[1].forward(norm.forward(layers[0].forward(x)).relu()));
    return { gradient: gradients(y.square().sum(), [layers[0].weight])[0] };
  };
  const run = compile(step, { device: 'cuda', training: true });
  const reference = compile(step, { device: 'cpu', precision: 'f32', training: true });
  const x = toHost(random([2, 8, 8, 3]));
  expect(outputTypes(run.program({ x }), 'convolution')).toEqual(['bf16', 'bf16', 'f32']);
  expect(outputTypes(run.program({ x }), 'convolutionDataGradient')).toEqual(['bf16', 'bf16']);
  expect(
    relativeError((await run({ x })).gradient.data, (await reference({ x })).gradient.data),
  ).toBeLessThan(0.1);
});
