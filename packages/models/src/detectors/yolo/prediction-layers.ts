import type { LayerPlan } from '../../parts/darknet/layer-stack.ts';
import { convolution, output } from '../../parts/darknet/layers.ts';
import { priorBias } from '../../parts/focal.ts';

/** The first biases of one predictor, which start its objectness at `prior`. */
export const predictorBiases = (classCount: number, prior: number): number[] => [
  ...[0, 0, 0, 0, priorBias(prior)],
  ...Array<number>(classCount).fill(0),
];

/** Scales a predicting layer's first weights. Much smaller ones would take Adam hundreds of steps to grow. */
export const predictionGain = 0.35;

/** The 1×1 convolution that predicts for every anchor, with each objectness starting near `prior`. */
export const predictionLayers = (anchorCount: number, classCount: number, prior: number): LayerPlan[] => [
  convolution(anchorCount * (5 + classCount), 1, {
    batchNorm: false,
    activation: 'linear',
    gain: predictionGain,
    biases: predictorBiases(classCount, prior),
  }),
  output(),
];
