import type { Activation } from '@det/core';
import type { LayerPlan } from '../../parts/darknet/layer-stack.ts';
import {
  convolution,
  dense,
  dropout,
  local,
  maxPool,
  reorg,
  route,
  shortcut,
  upsample,
} from '../../parts/darknet/layers.ts';
import { predictionGain } from '../yolo/prediction-layers.ts';
import type { Section } from './cfg.ts';

/** What a layer takes from its place in the cfg. */
export interface LayerContext {
  /** Counts the sections after `[net]`, from 0. */
  index: number;
  /** For the layer that feeds a head: what replaces its width, and its first biases. */
  outputs?: { count: number; biases?: number[] };
}

const activations: Record<string, Activation> = {
  linear: 'linear',
  leaky: 'leaky',
  relu: 'relu',
  relu6: 'relu6',
  logistic: 'sigmoid',
  swish: 'silu',
  mish: 'mish',
};

const activationOf = (section: Section, fallback = 'logistic'): Activation =>
  section.choice('activation', activations, fallback);

/** The earlier layers that an option names, as places in a stack whose one input is the image. */
function placesOf(section: Section, key: string, { index }: LayerContext): number[] {
  return section.numbers(key).map((given) => {
    const layer = given < 0 ? index + given : given;
    if (Number.isInteger(layer) && layer >= 0 && layer < index) return layer + 1;
    throw section.error(`is layer ${index}, so ${given} is not an earlier layer.`, key);
  });
}

/** How each section that computes a map is read. The defaults are Darknet's. */
export const layerSections: Record<string, (section: Section, context: LayerContext) => LayerPlan> = {
  convolutional(section, { outputs }) {
    section.require({ binary: 0, xnor: 0, flipped: 0, antialiasing: 0, dilation: 1 });
    const [filters, size, groups] = ['filters', 'size', 'groups'].map((key) => section.integer(key, 1));
    if (filters % groups !== 0)
      throw section.error(`cannot divide ${filters} filters into ${groups} groups.`, 'groups');
    const padding = section.integer('padding', 0, { least: 0 });
    const batchNorm = section.flag('batch_normalize');
    return convolution(outputs?.count ?? filters, size, {
      stride: section.integer('stride', 1),
      padding: section.flag('pad') ? size >> 1 : padding,
      groups,
      batchNorm,
      activation: activationOf(section),
      ...(outputs && !batchNorm && { biases: outputs.biases, gain: predictionGain }),
    });
  },
  maxpool(section) {
    section.require({ maxpool_depth: 0, antialiasing: 0 });
    const stride = section.integer('stride', 1);
    const size = section.integer('size', stride);
    return maxPool(size, stride, section.integer('padding', size - 1, { least: 0, most: 2 * (size - 1) }));
  },
  route(section, context) {
    const groups = section.integer('groups', 1);
    const group = section.integer('group_id', 0, { least: 0, most: groups - 1 });
    return route(placesOf(section, 'layers', context), { groups, group });
  },
  shortcut(section, context) {
    section.require({ alpha: 1, beta: 1 });
    const [place, ...others] = placesOf(section, 'from', context);
    if (others.length > 0) throw section.error('is supported only with one layer in from.', 'from');
    return shortcut(place, activationOf(section, 'linear'));
  },
  upsample(section) {
    section.require({ scale: 1 });
    return upsample(section.integer('stride', 2));
  },
  reorg(section) {
    section.require({ reverse: 0, flatten: 0, extra: 0 });
    return reorg(section.integer('stride', 1));
  },
  dropout: (section) => dropout(section.number('probability', 0.5, { most: 0.99 })),
  local(section) {
    section.require({ size: 3, stride: 1, pad: 1 }, { size: 1, pad: 0 });
    return local(section.integer('filters', 1), activationOf(section));
  },
  connected(section, { outputs }) {
    section.require({ batch_normalize: 0 });
    const width = section.integer('output', 1);
    return dense(outputs?.count ?? width, {
      activation: activationOf(section),
      deviation: outputs && 0.001,
    });
  },
};
