import { compile, IGNORED, NOTHING, Random, tensor } from '@det/core';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { describeExamples } from './examples.ts';
import { sppNet } from './spp-net.ts';
import type { StagedNetwork } from './staged-network.ts';

const task = { classCount: 2, classes: ['a', 'b'], size: 64, pretrained: false };
const network = sppNet(task, { stemChannels: 2, headWidth: 8, pyramid: [1, 2] }).seed(0) as StagedNetwork;
const noise = new Random(0);
const pixels = tensor(
  Array.from({ length: 64 * 64 * 3 }, () => noise.next()),
  [1, 64, 64, 3],
);
const labels = [0, 0, 1, IGNORED, NOTHING];
/** More than the network takes at once. The last ten are padding. */
const count = 300;

const run = compile(({ truth, boxes }) => {
  const valid = tensor(
    Array.from({ length: count }, (_, row) => Number(row < count - 10)),
    [1, count],
  );
  const images = { pixels, sizes: tensor([64, 64], [1, 2]), proposals: { boxes, valid } };
  const objects = {
    boxes: truth,
    labels: tensor(Int32Array.from(labels), [1, 5]),
    seeds: tensor(Int32Array.of(1)),
  };
  return describeExamples(network, images, objects);
});

const area = ([x1, y1, x2, y2]: number[]) => Math.max(x2 - x1, 0) * Math.max(y2 - y1, 0);
const shared = (a: number[], b: number[]) =>
  area(a.map((value, at) => (at < 2 ? Math.max : Math.min)(value, b[at])));
const iou = (a: number[], b: number[]) => shared(a, b) / (area(a) + area(b) - shared(a, b));
const rowsOf = (values: ArrayLike<number>, width: number, rows: number) =>
  Array.from({ length: rows }, (_, row) =>
    Array.from({ length: width }, (_, at) => values[row * width + at]),
  );

test("labels the regions by the paper's rules, as plain loops do", () =>
  fc.assert(
    fc.asyncProperty(fc.nat(), async (seed) => {
      const random = new Random(seed);
      const draw = () => [0, 0, 32, 32].map((start) => Math.fround(start + 28 * random.next()));
      const [truth, boxes] = [labels.map(draw), Array.from({ length: count }, draw)];
      const found = await run({
        truth: { shape: [1, 5, 4], data: Float32Array.from(truth.flat()) },
        boxes: { shape: [1, count, 4], data: Float32Array.from(boxes.flat()) },
      });
      const regions = [...truth.slice(0, 3), ...boxes.slice(0, -10)];

      const signs = regions.map((box, row) =>
        [0, 1].map((classId) => {
          if (row < 3 && labels[row] === classId) return 1;
          const isNear = truth.some((other, at) => labels[at] === classId && iou(box, other) >= 0.3);
          return isNear || shared(box, truth[3]) > area(box) / 2 ? 0 : -1;
        }),
      );
      const regressions = regions.flatMap((box) => {
        const overlaps = truth.slice(0, 3).map((other) => iou(box, other));
        const best = overlaps.indexOf(Math.max(...overlaps));
        const [x1, , x2] = truth[best];
        return overlaps[best] < 0.5 ? [] : [[labels[best], Math.log((x2 - x1) / (box[2] - box[0]))]];
      });

      expect([...found.counts.data]).toEqual([regions.length, regressions.length]);
      expect(rowsOf(found.signs.data, 2, count + 5).sort()).toEqual(
        [...signs, ...Array(12).fill([0, 0])].sort(),
      );
      const byValue = (a: number[], b: number[]) => a[0] - b[0] || a[1] - b[1];
      const widths = rowsOf(found.deltas.data, 4, regressions.length).map((deltas, row) => [
        found.classes.data[row],
        deltas[2],
      ]);
      expect(widths.sort(byValue)).toEqual(
        regressions.sort(byValue).map(([classId, width]) => [classId, expect.closeTo(width, 4)]),
      );
    }),
    { seed: 1, numRuns: 10 },
  ));
