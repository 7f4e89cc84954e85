import type { Attributes } from '@det/native';
import { concat } from '../../graph/layout.ts';
import type { Tensor } from '../../graph/tensor.ts';
import { activate } from '../../layers/activation.ts';
import { conv2d } from '../../ops/convolution.ts';
import { maxPool2d } from '../../ops/pooling.ts';
import { resize } from '../../ops/resample.ts';
import { roiAlign } from '../../ops/roi-align.ts';
import type { Draw, Probe } from './probe.ts';

/** The most tile sizes that a card has for one precision. */
const tileCount = 4;

interface Layer {
  name: string;
  channels: number;
  filters: number;
  stride?: number;
  groups?: number;
  /** Forces the GPU's `tile` and `splits`. The gradients inherit it. */
  schedule?: Attributes;
}

/** A 3 × 3 layer, then its input and its filter. With `side` 12 it has more pixels than any tile has rows. */
function convolve(
  draw: Draw,
  side: number,
  { channels, filters, stride, groups = 1, schedule }: Layer,
): Tensor[] {
  const x = draw.floats([1, side, side - 1, channels]);
  const filter = draw.floats([filters, 3, 3, channels / groups]);
  const y = conv2d(x, filter, { stride, groups, padding: 1 });
  return [y.withInputs(y.inputs, { ...y.attributes, ...schedule }), x, filter];
}

/** The layer with both its gradients in bfloat16, and with a bias, a residual and a ReLU in float16. */
const probesOf = (layer: Layer): Probe[] => [
  {
    name: layer.name,
    training: true,
    build(draw) {
      const [y, ...inputs] = convolve(draw, 12, layer);
      return draw.withGradients(y, inputs);
    },
  },
  {
    name: `${layer.name} in inference`,
    half: 'f16',
    build(draw) {
      const [y] = convolve(draw, 12, layer);
      const biased = y.add(draw.floats([layer.filters]));
      return [biased.add(draw.floats(y.shape)).relu()];
    },
  },
];

const layers: Layer[] = [
  { name: 'a strided convolution', channels: 13, filters: 10, stride: 2 },
  { name: 'a convolution with split sums', channels: 24, filters: 20, schedule: { splits: 2 } },
  { name: 'a depthwise convolution', channels: 16, filters: 16, groups: 16, stride: 2 },
  { name: 'a depthwise convolution of few channels', channels: 5, filters: 5, groups: 5 },
  ...Array.from({ length: tileCount }, (_, tile) => ({
    name: `the convolution's tile ${tile}`,
    channels: 32,
    filters: 264,
    schedule: { tile, splits: 1 },
  })),
];

/** Between two convolutions, the other kernels read and write 16 bits too. */
function buildNarrowMaps(draw: Draw): Tensor[] {
  const [y, x] = convolve(draw, 8, { name: '', channels: 8, filters: 16 });
  const centred = y.sub(y.mean([1, 2], { keep: true }));
  // With one value a window, rounding cannot change which value gets the gradient.
  const pooled = resize(maxPool2d(centred, 1, { stride: 2 }), [8, 7], 'bilinear');
  const regions = roiAlign([concat([centred, pooled], 3)], draw.boxes(1, 3, 8), draw.integers([1, 3], 0, 1), {
    size: 3,
    scales: [1],
  });
  return [conv2d(regions, draw.floats([16, 1, 1, 32])), x];
}

export const convolutionProbes: readonly Probe[] = [
  ...layers.flatMap(probesOf),
  {
    name: 'a convolution with SiLU or GELU',
    half: 'f16',
    build: (draw) =>
      layers.slice(0, 4).map((layer, at) => activate(convolve(draw, 12, layer)[0], at < 3 ? 'silu' : 'gelu')),
  },
  { name: 'feature maps in float16', half: 'f16', build: (draw) => [buildNarrowMaps(draw)[0]] },
  {
    name: 'feature maps in bfloat16',
    training: true,
    build(draw) {
      const [y, x] = buildNarrowMaps(draw);
      return draw.withGradients(y, [x]);
    },
  },
];
