import { addon } from '@det/native';
import { describe, expect, test } from 'vitest';
import { nodesOf } from '../graph/order.ts';
import { trace } from '../graph/trace.ts';
import { compile, gradients, type Tensor } from '../index.ts';
import { expectClose, random, range, sum, toHost, toTensor } from './fixtures/plain.ts';
import type { Row } from './fixtures/row.ts';
import { declaredPrimitives, rows } from './fixtures/table.ts';

const options = { training: true, precision: 'f32' } as const;

/** The gradients of a weighted sum of the result, with respect to every input. */
function gradientsOf({ op }: Row, inputs: Tensor[]): Tensor[] {
  const y = op(...inputs);
  return gradients(
    y
      .cast('f32')
      .mul(toTensor(random(y.shape)))
      .sum(),
    inputs,
  );
}

/** The reference's slope along one value of one input, by central differences in float64. */
function slope({ inputs, reference }: Row, input: number, index: number): number {
  const step = 1e-6;
  const [above, below] = [step, -step].map((shift) => {
    const { data } = inputs[input];
    return reference(
      ...inputs.with(input, { ...inputs[input], data: data.with(index, data[index] + shift) }),
    );
  });
  return (
    sum(random(above.shape).data.map((weight, at) => weight * (above.data[at] - below.data[at]))) / (2 * step)
  );
}

describe.each(rows)('$name', (row) => {
  const x = row.inputs.map(toHost);

  test('gives the values of its reference', async () => {
    const { y } = await compile(({ x }: { x: Tensor[] }) => ({ y: row.op(...x) }), options)({ x });
    const expected = row.reference(...row.inputs);
    expect(y.shape).toEqual(expected.shape);
    expectClose(y.data, expected.data, y.data instanceof Int32Array ? 0 : 1e-5);
  });

  test('has the gradients that finite differences give', async () => {
    const found = await compile(
      ({ x }: { x: Tensor[] }) => Object.fromEntries(gradientsOf(row, x).entries()),
      options,
    )({ x });
    row.inputs.forEach(({ shape, data, integers }, input) => {
      expect(found[input].shape).toEqual(shape);
      // A stride of 7 meets every channel and column of the larger inputs.
      const checked = range(data.length).filter((index) => data.length <= 60 || index % 7 === 0);
      const isConstant = integers || row.detached?.includes(input);
      expectClose(
        checked.map((index) => found[input].data[index]),
        checked.map((index) => (isConstant ? 0 : slope(row, input, index))),
        1e-4,
      );
    });
  });
});

test('every primitive has a row', () => {
  const graphs = trace(true, () =>
    rows.flatMap((row) => {
      const inputs = row.inputs.map(toTensor);
      return [row.op(...inputs), ...gradientsOf(row, inputs)];
    }),
  );
  const covered = new Set(nodesOf(graphs.result).map(({ primitive }) => primitive.name));
  // Sources have no rule to check. The others are tested against torch, OpenCV, or among ranks.
  const exempt = ['read', 'integer', 'prepareImages', 'uniform', 'scanCascade', 'allReduce'];
  const missing = [...declaredPrimitives(), ...addon.elementwise.operations].filter(
    (name) => !covered.has(name) && !exempt.includes(name),
  );
  expect(missing).toEqual([]);
});
