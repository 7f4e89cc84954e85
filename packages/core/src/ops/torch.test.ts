// Compares with PyTorch and torchvision. tools/fixtures/ops.py writes the fixture.
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import {
  BatchNorm,
  compile,
  full,
  GroupNorm,
  gradients,
  nms,
  positionSensitivePool,
  prepareImages,
  readSafetensors,
  resize,
  roiAlign,
  roiPool,
  type Tensor,
  tensor,
} from '../index.ts';
import { expectClose } from './fixtures/plain.ts';

const { tensors } = await readSafetensors(
  fileURLToPath(new URL('fixtures/torch.safetensors', import.meta.url)),
);
const stored = (name: string) => tensors.get(name) ?? expect.unreachable(`${name} is not in the fixture`);
const constant = (name: string) => tensor(stored(name).data, stored(name).shape);

async function expectAsInTorch(name: string, op: (x: Tensor) => Tensor, input = 'x') {
  const run = compile(
    ({ x }: { x: Tensor }) => {
      const y = op(x);
      return { y, gradient: gradients(y.square().sum().div(2), [x])[0] };
    },
    { training: true },
  );
  const { y, gradient } = await run({ x: stored(input) });
  expect(y.shape).toEqual(stored(name).shape);
  expectClose(y.data, stored(name).data);
  expectClose(gradient.data, stored(`${name}.gradient`).data, 2e-5);
}

async function withWeights<Layer extends BatchNorm | GroupNorm>(layer: Layer) {
  for (const name of ['weight', 'bias'] as const) await layer[name].set(Float32Array.from(stored(name).data));
  return layer;
}

test.each([false, true].flatMap((aligned) => [0, 2, 3].map((samples) => ({ aligned, samples }))))(
  'roiAlign, aligned $aligned, with $samples samples',
  ({ aligned, samples }) =>
    expectAsInTorch(`roiAlign.${aligned}.${samples}`, (x) =>
      roiAlign([x], constant('roiAlign.boxes'), full([2, 6], 0, 'i32'), {
        size: 2,
        scales: [0.5],
        samples,
        aligned,
      }),
    ),
);

test.each([
  ['roiPool', roiPool, 7],
  ['positionSensitivePool', positionSensitivePool, 3],
] as const)('%s', (name, pool, size) =>
  expectAsInTorch(
    name,
    (x) => pool(x, constant(`${name}.boxes`), full([2, 12], 1), { size, scale: 0.5 }),
    `${name}.x`,
  ),
);

test('roiAlign, position-sensitive', () => {
  const [boxes, levels] = [constant('positionSensitivePool.boxes'), full([2, 12], 0, 'i32')];
  const pool = (x: Tensor) => roiAlign([x], boxes, levels, { size: 3, scales: [0.5], sensitive: true });
  return expectAsInTorch('roiAlign.sensitive', pool, 'positionSensitivePool.x');
});

test.each([0.3, 0.5, 0.7])('nms at %f', async (iou) => {
  const picks = await nms(constant('nms.boxes'), constant('nms.groups'), { iou, limit: 300 }).data();
  expect(picks.filter((index) => index >= 0)).toEqual(stored(`nms.${iou}`).data);
});

test.each(['nearest', 'bilinear'] as const)('resize, %s', async (mode) => {
  await expectAsInTorch(`resize.${mode}.10`, (x) => resize(x, [10, 11], mode));
  await expectAsInTorch(`resize.${mode}.3`, (x) => resize(x, [3, 4], mode));
});

test.each(['false.6', 'false.20', 'true.6', 'true.20'])(
  'prepareImages, antialias and rows %s',
  async (name) => {
    const {
      shape: [, height, width],
      data,
    } = stored(`image.${name}`);
    const options = {
      width,
      height,
      mean: [120, 110, 100],
      deviation: [50, 60, 70],
      antialias: name.startsWith('true'),
    };
    const y = prepareImages(
      [tensor(stored('image').data)],
      tensor(Int32Array.of(23, 17, width, height, 0), [1, 5]),
      options,
    );
    expectClose(
      await y.data(),
      Array.from(data, (value, at) => (value - options.mean[at % 3]) / options.deviation[at % 3]),
      2e-5,
    );
  },
);

test('batch norm trains twice, and then uses its running statistics', async () => {
  const layer = await withWeights(new BatchNorm(4));
  for (let step = 0; step < 2; step++)
    await expectAsInTorch('batchNorm.training', (x) => layer.forward(x).relu());
  expectClose(await layer.mean.data(), stored('batchNorm.mean').data);
  expectClose(await layer.variance.data(), stored('batchNorm.variance').data);
  expectClose(await layer.forward(constant('x')).data(), stored('batchNorm.inference').data);
});

test('group norm', async () => {
  const layer = await withWeights(new GroupNorm(4, { groups: 2 }));
  await expectAsInTorch('groupNorm', (x) => layer.forward(x).relu());
});
