import { evaluateTensors, full, gradients, Random, tensor } from '@det/core';
import { expect, test } from 'vitest';
import { componentOf, fitAspectRatios } from './components.ts';
import { Mixture } from './mixture.ts';

const range = (length: number) => Array.from({ length }, (_, at) => at);
const near = (values: Iterable<number>, digits = 4) =>
  [...values].map((value) => expect.closeTo(value, digits));
const [channels, classCount, canvas] = [2, 2, [48, 32]];

/** A mixture with random weights on two levels of random features, and every window's result by the paper's sums. */
async function createCase(options) {
  const random = new Random('mixture');
  const noise = (length: number, size = 1) =>
    Float32Array.from({ length }, () => random.between(-size, size));
  const mixture = new Mixture(channels, classCount, options);
  const values: Record<string, Float32Array> = {};
  for (const [name, variable] of mixture.variables()) {
    values[name] = noise(variable.size, 0.5);
    await variable.set(values[name]);
  }
  const costs = await mixture.costs().data();
  const mapOf = (columns: number, rows: number) => ({
    columns,
    rows,
    data: noise(rows * columns * channels),
  });
  const levels = [
    { coarse: mapOf(6, 4), fine: mapOf(12, 8) },
    { coarse: mapOf(3, 2), fine: mapOf(6, 4) },
  ];
  /** Outside a map, the features are zeros. */
  const respond = (
    map,
    weights: Float32Array,
    filter: number,
    [columns, rows]: number[],
    left: number,
    top: number,
  ) =>
    range(rows * columns * channels).reduce((sum, at) => {
      const cell = Math.floor(at / channels);
      const [x, y] = [left + (cell % columns), top + Math.floor(cell / columns)];
      if (x < 0 || y < 0 || x >= map.columns || y >= map.rows) return sum;
      const feature = map.data[(y * map.columns + x) * channels + (at % channels)];
      return sum + feature * weights[filter * rows * columns * channels + at];
    }, 0);

  const { parts, partSide, reach } = options;
  const shifts = range(2 * reach + 1).map((at) => at - reach);
  const expected = { windows: [], scores: [], deltas: [] };
  for (const { coarse, fine } of levels) {
    for (const [component, ratio] of options.aspectRatios.entries()) {
      const { size, cells, anchors } = componentOf(ratio, options);
      const [lefts, tops] = [coarse.columns, coarse.rows].map((extent, axis) =>
        range(extent - 1 + (cells[axis] % 2)).map((at) => at - Math.floor((cells[axis] - 1) / 2)),
      );
      for (const [left, top] of tops.flatMap((y) => lefts.map((x) => [x, y]))) {
        const cell = canvas[0] / coarse.columns;
        for (const side of [-1, 1])
          expected.windows.push(
            ...[left, top].map((at, axis) => cell * (at + (cells[axis] + side * size[axis]) / 2)),
          );
        const root = (output: number) =>
          values[`roots.${component}.bias`][output] +
          respond(coarse, values[`roots.${component}.weight`], output, cells, left, top);
        for (const classId of range(classCount)) {
          let [score, deltas] = [root(4 + classId), range(4).map(root)];
          for (const [part, [x, y]] of anchors.entries()) {
            const filter = (component * parts + part) * classCount + classId;
            const [a, b, c, d] = costs.subarray(4 * filter);
            const [best, dx, dy] = shifts
              .flatMap((dy) => shifts.map((dx) => [dx, dy]))
              .map(([dx, dy]) => {
                const response = respond(
                  fine,
                  values.parts,
                  filter,
                  [partSide, partSide],
                  2 * left + x + dx,
                  2 * top + y + dy,
                );
                return [response - a * dx - b * dy - c * dx * dx - d * dy * dy, dx, dy];
              })
              .reduce((one, other) => (other[0] > one[0] ? other : one));
            const weights = values.boxWeights.subarray(8 * filter);
            score += best;
            deltas = deltas.map((delta, at) => delta + dx * weights[at] + dy * weights[4 + at]);
          }
          expected.scores.push(score);
          expected.deltas.push(...deltas);
        }
      }
    }
  }
  const toTensor = ({ rows, columns, data }) => tensor(data, [1, rows, columns, channels]);
  const search = mixture.search(
    levels.map(({ coarse, fine }) => ({ coarse: toTensor(coarse), fine: toTensor(fine) })),
    canvas,
  );
  return { mixture, search, expected };
}

test.each([
  { aspectRatios: [0.4, 1, 1.6], rootSide: 4, parts: 6, partSide: 3, reach: 2 },
  { aspectRatios: [8, 1], rootSide: 3, parts: 3, partSide: 4, reach: 1 },
  { aspectRatios: [1], rootSide: 2, parts: 1, partSide: 1, reach: 0 },
])('scores every window as plain loops do, all at once and one by one: %j', async (options) => {
  const { mixture, search, expected } = await createCase(options);
  const list = (of: (at: number) => number) =>
    tensor(Int32Array.from(expected.scores.keys(), of)).unsqueeze(0);
  const placed = search.place({
    rows: list((at) => Math.floor(at / classCount)),
    classes: list((at) => at % classCount),
  });
  const found = await evaluateTensors([search.windows, search.scores, placed.scores, placed.deltas]);
  expect(found.map((values) => [...values])).toEqual(
    [expected.windows, expected.scores, expected.scores, expected.deltas].map((values) => near(values)),
  );

  const variables = [...mixture.variables().values()];
  const [dense, sparse] = await Promise.all(
    [search, placed].map(({ scores }) => evaluateTensors(gradients(scores.mean(), variables))),
  );
  expect(sparse.map((values) => [...values])).toEqual(dense.map((values) => near(values)));
});

test('a squared move always costs', async () => {
  const mixture = new Mixture(1, 1, { aspectRatios: [1], rootSide: 2, parts: 2, partSide: 2, reach: 1 });
  await mixture.deformations.set(Float32Array.of(0, 0, 0, 0, -1, 1, -1000, -50));
  expect([...(await mixture.costs().data())]).toEqual(near([0, 0, 0.1, 0.1, -1, 1, 0.001, 0.001], 6));
});

test('more responses than an index can count are refused', () => {
  const mixture = new Mixture(1, 1200, {
    aspectRatios: [0.5, 1, 2],
    rootSide: 4,
    parts: 6,
    partSide: 3,
    reach: 2,
  });
  const level = { coarse: full([1, 160, 160, 1], 0), fine: full([1, 320, 320, 1], 0) };
  expect(() => mixture.search([level], [1280, 1280])).toThrow(/21600 part filters.*smaller `size`/);
});

test('aspect ratios are the medians of three equal groups of the objects', () => {
  const object = (height: number, crowd = false) => ({ box: { x1: 0, y1: 0, x2: 10, y2: height }, crowd });
  const fit = (objects) => fitAspectRatios([{ width: 99, height: 999, objects }]);
  const objects = [900, 4, 5, 6, 11, 12, 13, 800, 700].map((height) => object(height));
  expect(fit([...objects, object(1, true), object(0)])).toEqual([0.5, 1.2, 8]);
  expect(fit([object(10)])).toEqual([1]);
  expect(fit([])).toEqual([0.5, 1, 2]);
});
