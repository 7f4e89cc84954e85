import { expect, test } from 'vitest';
import { BatchNorm, Conv2d, compile, conv2d, gradients, Random, type Tensor } from '../index.ts';

const random = new Random('formulas');
const draw = (length: number) => Float32Array.from({ length }, () => 0.5 + random.next());
const mapOf = (side: number) => ({ shape: [1, side, side, 4], data: draw(4 * side * side) });
const closeTo = (values: ArrayLike<number>) => Array.from(values, (value) => expect.closeTo(value, 3));

function createLayer() {
  const norm = new BatchNorm(8);
  const layer = new Conv2d(4, 8, 3, { norm });
  return { layer, norm, unfolded: (x: Tensor) => norm.forward(conv2d(x, layer.weight, { padding: 1 })) };
}

test('a folded norm follows each of its variables, in old programs and in those of new shapes', async () => {
  const { layer, unfolded } = createLayer();
  const run = compile(({ x }: { x: Tensor }) => ({ found: layer.forward(x), expected: unfolded(x) }), {
    precision: 'f32',
  });
  for (const [index, variable] of [...layer.variables().values()].entries()) {
    await variable.set(draw(variable.size));
    for (const side of [3, 4 + index]) {
      const { found, expected } = await run({ x: mapOf(side) });
      expect([...found.data]).toEqual(closeTo(expected.data));
    }
  }
});

test('a folded norm has its gradients, and sees the updates of its own program', async () => {
  const { layer, norm, unfolded } = createLayer();
  const run = compile(
    ({ x }: { x: Tensor }) => {
      norm.mean.update((mean) => mean.add(1));
      const [found, expected] = [layer.forward(x), unfolded(x)].map(
        (y) => gradients(y.mean(), [norm.weight])[0],
      );
      return { found, expected };
    },
    { precision: 'f32' },
  );
  for (let step = 0; step < 3; step++) {
    const { found, expected } = await run({ x: mapOf(3) });
    expect([...found.data]).toEqual(closeTo(expected.data));
  }
});
