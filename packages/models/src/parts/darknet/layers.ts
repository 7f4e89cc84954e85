import {
  type Activation,
  activate,
  arange,
  Conv2d,
  type Conv2dOptions,
  concat,
  conv2d,
  formatShape,
  Linear,
  Module,
  maxPool2d,
  resize,
  sameShape,
  type Tensor,
  Variable,
} from '@det/core';
import { dropOut } from '../dropout.ts';
import { gatherPatches } from '../patches.ts';
import type { LayerPlan } from './layer-stack.ts';

// Maps are [N, H, W, C]. A negative place counts back from a layer, and any other counts from the stack's first input.

const last = (maps: readonly Tensor[]): Tensor => maps[maps.length - 1];

/** A layer without variables that reads only the map before it. */
const plain =
  (forward: (x: Tensor) => Tensor): LayerPlan =>
  () => ({ forward: (maps) => forward(last(maps)) });

export interface ConvolutionPlan extends Omit<Conv2dOptions, 'norm' | 'bias' | 'deviation'> {
  batchNorm?: boolean;
  /** A factor on the first weights, which are otherwise He's. */
  gain?: number;
  /** The first biases of a layer without a norm. They repeat along its filters. */
  biases?: readonly number[];
}

/** By default with batch norm and leaky ReLU, as nearly all of Darknet's are. */
export const convolution =
  (
    filters: number,
    size: number,
    { batchNorm = true, gain = 1, biases, ...options }: ConvolutionPlan = {},
  ): LayerPlan =>
  (examples, createNorm) => {
    const [inputs, groups] = [last(examples).shape[3], options.groups ?? 1];
    if (inputs % groups !== 0) throw new Error(`${inputs} channels do not divide into ${groups} groups`);
    const norm = batchNorm ? createNorm(filters) : undefined;
    const deviation = gain * Math.sqrt((2 * groups) / (size * size * inputs));
    const module = new Conv2d(inputs, filters, size, { activation: 'leaky', ...options, deviation, norm });
    const bias = module.bias as Variable;
    // The write is queued ahead of everything that could read the variable.
    if (biases) void bias.set(Float32Array.from({ length: filters }, (_, at) => biases[at % biases.length]));
    return {
      module,
      stored: [...(norm ? [norm.bias, norm.weight, norm.mean, norm.variance] : [bias]), module.weight],
      forward: (maps) => module.forward(last(maps)),
    };
  };

/** `padding` is the total along an axis. The bottom and the right get the larger half. */
export const maxPool = (size: number, stride = size, padding = size - 1): LayerPlan =>
  plain((x) => {
    // Where a window reaches into that larger half, a copy of the last row or column stands in: it changes no maximum.
    const extended = [1, 2].reduce((map, axis) => {
      const extent = map.shape[axis];
      const isReached = padding % 2 === 1 && (extent + padding - size) % stride === 0;
      return isReached ? concat([map, map.slice(axis, extent - 1, extent)], axis) : map;
    }, x);
    return maxPool2d(extended, size, { stride, padding: padding >> 1 });
  });

/** Joins the channels of earlier maps. With `groups`, it takes only that share of each. */
export const route =
  (places: readonly number[], { groups = 1, group = 0 } = {}): LayerPlan =>
  () => ({
    forward(maps) {
      const parts = places.map((place) => maps.at(place) as Tensor);
      if (parts.some(({ shape }) => !sameShape(shape.slice(0, 3), parts[0].shape.slice(0, 3)))) {
        throw new Error(`maps of different sizes cannot be joined: ${describeMaps(parts)}`);
      }
      const share = (x: Tensor): Tensor => {
        const width = x.shape[3] / groups;
        if (!Number.isInteger(width))
          throw new Error(`${x.shape[3]} channels do not divide into ${groups} groups`);
        return x.slice(3, group * width, (group + 1) * width);
      };
      return concat(parts.map(share), 3);
    },
  });

const describeMaps = (maps: readonly Tensor[]): string =>
  maps.map(({ shape }) => formatShape(shape.slice(1))).join(' and ');

/** Adds an earlier map to the last. */
export const shortcut =
  (place: number, activation: Activation = 'linear'): LayerPlan =>
  () => ({
    forward(maps) {
      const [x, other] = [last(maps), maps.at(place) as Tensor];
      if (!sameShape(x.shape, other.shape)) {
        throw new Error(`maps of different shapes cannot be added: ${describeMaps([x, other])}`);
      }
      return activate(x.add(other), activation);
    },
  });

export const upsample = (factor = 2): LayerPlan =>
  plain((x) => resize(x, [x.shape[1] * factor, x.shape[2] * factor]));

/** Stacks each block of `stride` × `stride` pixels into the channels of one. */
export const spaceToDepth = (stride = 2): LayerPlan =>
  plain((x) => {
    const [batch, height, width, channels] = x.shape;
    return x
      .reshape([-1, stride, width / stride, stride * channels])
      .transpose([0, 2, 1, 3])
      .reshape([batch, height / stride, width / stride, -1]);
  });

/**
 * Darknet's form of `spaceToDepth`, which its weights rely on. It reads the memory of a channels-first map as if
 * that had `stride` times the height and width, so values also move across the image.
 */
export const reorg = (stride = 2): LayerPlan =>
  plain((x) => {
    const [batch, height, width, channels] = x.shape;
    if (height % stride !== 0 || width % stride !== 0 || channels % stride ** 2 !== 0) {
      throw new Error(`a map of ${describeMaps([x])} does not divide into blocks of ${stride}`);
    }
    return x
      .transpose([0, 3, 1, 2])
      .reshape([batch, -1, stride, width, stride])
      .transpose([0, 2, 4, 1, 3])
      .reshape([batch, -1, height / stride, width / stride])
      .transpose([0, 2, 3, 1]);
  });

/** Keeps the dropout layers' random streams apart from those of sampling. */
const firstDropoutStream = 1000;

/** In training, zeroes each value with this probability, and scales the rest to keep the mean. */
export const dropout =
  (probability: number): LayerPlan =>
  () => ({
    forward(maps, seeds) {
      const x = last(maps);
      return seeds ? dropOut(x, probability, seeds, firstDropoutStream + maps.length) : x;
    },
  });

export interface DensePlan {
  activation?: Activation;
  /** The output is a map of this height and width. */
  side?: number;
  /** The standard deviation of the first weights. By default, He's. */
  deviation?: number;
  /** A constant factor on the output, which slows the layer's learning by as much. */
  gain?: number;
}

/** Connects every value of a map to every value of [N, side, side, channels]. */
export const dense =
  (channels: number, { activation = 'leaky', side = 1, deviation, gain = 1 }: DensePlan = {}): LayerPlan =>
  (examples) => {
    const { shape, size } = last(examples);
    const module = new Linear(shape.slice(1), side * side * channels, {
      deviation: deviation ?? Math.sqrt(2 / size),
    });
    return {
      module,
      stored: [module.bias, module.weight],
      forward(maps) {
        const y = module.forward(last(maps)).reshape([-1, side, side, channels]);
        return activate(gain === 1 ? y : y.mul(gain), activation);
      },
    };
  };

class LocallyConnected extends Module {
  /** [cells · filters, 3, 3, channels] */
  readonly weight: Variable;
  /** [1, H, W, filters] */
  readonly bias: Variable;

  constructor([, height, width, channels]: readonly number[], filters: number) {
    super();
    this.weight = new Variable([height * width * filters, 3, 3, channels], {
      deviation: Math.sqrt(2 / (9 * channels)),
    });
    this.bias = new Variable([1, height, width, filters]);
  }

  forward(x: Tensor): Tensor {
    const [batch, height, width] = x.shape;
    const cells = height * width;
    const patches = gatherPatches([x], arange(cells).broadcastTo([batch, cells])).reshape([batch, 1, 1, -1]);
    return conv2d(patches, this.weight.reshape([this.weight.shape[0], 1, 1, -1]), { groups: cells })
      .reshape([batch, height, width, -1])
      .add(this.bias);
  }
}

/** A padded 3×3 convolution in which each cell has filters of its own. */
export const local =
  (filters: number, activation: Activation): LayerPlan =>
  (examples) => {
    const module = new LocallyConnected(last(examples).shape, filters);
    return {
      module,
      stored: [module.bias, module.weight],
      forward: (maps) => activate(module.forward(last(maps)), activation),
    };
  };

/** Hands the last map to the head, after `arrange`. */
export const output =
  (arrange = (x: Tensor): Tensor => x): LayerPlan =>
  () => ({ isOutput: true, forward: (maps) => arrange(last(maps)) });
