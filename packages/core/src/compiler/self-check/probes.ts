import { where } from '../../graph/elementwise.ts';
import { concat } from '../../graph/layout.ts';
import { momentsOf } from '../../graph/reduction.ts';
import { full, tensor } from '../../graph/sources.ts';
import { attention } from '../../ops/attention.ts';
import { deformableSum } from '../../ops/deformable.ts';
import { dotRows } from '../../ops/dot-rows.ts';
import { gather } from '../../ops/indexing.ts';
import { maxPool2d } from '../../ops/pooling.ts';
import { prepareImages } from '../../ops/prepare-images.ts';
import { resize } from '../../ops/resample.ts';
import { roiAlign } from '../../ops/roi-align.ts';
import { roiPool } from '../../ops/roi-pool.ts';
import { assign, IGNORED, match, NOTHING, nms, topK, uniform } from '../../ops/selection.ts';
import { convolutionProbes } from './convolution-probes.ts';
import type { Probe } from './probe.ts';

const canvas = { width: 12, height: 10, mean: [120, 110, 100], deviation: [60, 55, 50], antialias: true };

/**
 * Together these call every kernel of the CUDA plug-in, which a test checks. A probe comes after those of the
 * kernels that it relies on, so the first one to fail names the culprit.
 */
export const probes: readonly Probe[] = [
  {
    name: 'elementwise arithmetic',
    build(draw) {
      const x = draw.floats([3, 5, 28]);
      const turned = draw.floats([3, 28, 5]).transpose([0, 2, 1]);
      const scale = draw.floats([28], 1, 2);
      return [
        x.mul(scale).add(turned).relu(),
        where(x.less(turned), x.exp(), turned.sigmoid()).div(scale.sqrt()).sub(scale.log()),
        x.mul(64).floor().cast('i32'),
      ];
    },
  },
  {
    name: 'sums and maxima',
    build(draw) {
      const x = draw.floats([3, 300, 12], 0, 1);
      return [x.sum(), x.sum(1), x.sum(2), x.max(1), x.square().sum(0)];
    },
  },
  {
    name: 'the sums of a norm',
    build(draw) {
      const [x, factor] = [0, 1].map(() => draw.floats([3, 300, 12], 0, 1));
      const { mean, variance } = momentsOf(x, [1]);
      return [mean, variance, momentsOf(x, [2]).variance, x.sum(0), x.mul(factor).sum(0)];
    },
  },
  {
    name: 'concatenation',
    build: (draw) => [concat([draw.floats([3, 5, 8]), draw.floats([3, 5, 13])], 2)],
  },
  {
    name: 'gathering and scattering',
    training: true,
    build(draw) {
      const x = draw.floats([2, 9, 12]);
      return draw.withGradients(gather(x, draw.integers([2, 20], NOTHING, 9)), [x]);
    },
  },
  {
    name: 'dot products of rows',
    build: (draw) => [dotRows(draw.floats([6, 9, 20]), draw.floats([4, 20]), draw.integers([6], NOTHING, 4))],
  },
  {
    name: 'max pooling',
    training: true,
    build(draw) {
      const x = draw.floats([2, 7, 6, 12]);
      return draw.withGradients(maxPool2d(x, 3, { stride: 2, padding: 1 }), [x]);
    },
  },
  {
    name: 'resizing',
    build: (draw) => [resize(draw.floats([2, 4, 5, 12]), [7, 9], 'bilinear')],
  },
  {
    name: 'RoIAlign',
    training: true,
    build(draw) {
      const maps = [draw.floats([2, 8, 8, 12]), draw.floats([2, 4, 4, 12])];
      const levels = draw.integers([2, 6], NOTHING, 2);
      const y = roiAlign(maps, draw.boxes(2, 6, 32), levels, { size: 3, scales: [1 / 4, 1 / 8] });
      return draw.withGradients(y, maps);
    },
  },
  {
    name: 'RoIPool',
    training: true,
    build(draw) {
      const map = draw.floats([2, 8, 8, 12]);
      const y = roiPool(map, draw.boxes(2, 5, 32), full([2, 5], 1), { size: 3, scale: 1 / 4 });
      return draw.withGradients(y, [map]);
    },
  },
  {
    name: 'attention',
    training: true,
    build(draw) {
      const [queries, keys, values] = [19, 37, 37].map((tokens) => draw.floats([1, tokens, 64], -1, 1));
      const groups = { queryGroups: draw.integers([1, 19], 0, 2), keyGroups: draw.integers([1, 37], 0, 3) };
      return draw.withGradients(attention(queries, keys, values, { heads: 2, ...groups }), [
        queries,
        keys,
        values,
      ]);
    },
  },
  {
    name: 'deformable attention',
    training: true,
    build(draw) {
      const values = draw.floats([1, 4 * 5 + 2 * 3, 2, 8]);
      const points = draw.floats([1, 5, 2, 2, 3, 2], -0.1, 1.1);
      const weights = draw.floats([1, 5, 2, 2, 3]);
      const y = deformableSum(
        values,
        [
          [4, 5],
          [2, 3],
        ],
        points,
        weights,
      );
      return draw.withGradients(y, [values, points, weights]);
    },
  },
  {
    name: 'matching by overlap',
    training: true,
    build(draw) {
      const labels = tensor(Int32Array.of(0, 1, IGNORED, 2, 1, 0, 2, NOTHING), [2, 4]);
      const options = { positive: 0.5, negative: 0.3, keepBest: true };
      return [match(draw.boxes(1, 90, 32), draw.boxes(2, 4, 32), labels, options)];
    },
  },
  {
    name: 'Hungarian matching',
    training: true,
    build: (draw) => [assign(draw.floats([2, 9, 40]), draw.integers([2, 9], NOTHING, 4))],
  },
  {
    name: 'random numbers',
    training: true,
    build: (draw) => [uniform(draw.integers([2], 0, 2 ** 30), 70, 3)],
  },
  {
    name: 'preparing images',
    build(draw) {
      const images = [draw.bytes(3 * 20 * 16), draw.bytes(3 * 5 * 4)];
      const placements = tensor(Int32Array.of(20, 16, 10, 8, 0, 5, 4, 12, 10, 1), [2, 5]);
      return [prepareImages(images, placements, canvas)];
    },
  },
  {
    name: 'top-k',
    build: (draw) => [topK(draw.floats([2, 1344]), 20)],
  },
  {
    name: 'NMS',
    build: (draw) => [nms(draw.boxes(1, 90, 2), draw.integers([1, 90], NOTHING, 2), { iou: 0.5, limit: 40 })],
  },
  ...convolutionProbes,
];
