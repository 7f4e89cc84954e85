import {
  BoxCoder,
  full,
  isTraining,
  Linear,
  Module,
  type Shape,
  type Tensor,
  tensor,
  Variable,
  where,
} from '@det/core';
import { declareClassRows } from '../../network/class-rows.ts';
import { denseLayers } from '../../parts/heads/dense-layers.ts';
import { squashMargins } from '../../parts/margins.ts';
import { foregroundScores } from '../../parts/postprocess.ts';
import type { LinearFit } from './ridge.ts';

/** The regressor's targets are the paper's, with no weights. */
export const ridgeCoder = new BoxCoder();

/** A dense layer that a stage sets, and that gradient descent leaves alone. */
class FittedLinear extends Linear {
  /** 1 while the layer suits the features that it reads. */
  readonly fitted = new Variable([]);

  constructor(inputs: number | Shape, outputs: number) {
    super(inputs, outputs, { deviation: 0 });
    this.freeze();
  }

  async set({ weight, bias }: LinearFit): Promise<void> {
    await Promise.all([this.weight.set(weight), this.bias.set(bias), this.fitted.set(Float32Array.of(1))]);
  }

  /** `own` if the layer is fitted. A moving average of the flag may lie between 0 and 1, which counts as not. */
  ifFitted(own: Tensor, otherwise: Tensor | number): Tensor {
    return where(this.fitted.equal(1), own, otherwise);
  }
}

/** The head of R-CNN and SPP-net: fc6, fc7 and a softmax to fine-tune with, then the SVMs and the box regressor. */
export class StagedHead extends Module {
  readonly hidden: Linear[];
  readonly classifier: Linear;
  readonly svms: FittedLinear;
  readonly regressor: FittedLinear;

  /** `pooled` is the shape of one region's convolutional features. */
  constructor(pooled: Shape, width: number, classCount: number) {
    super();
    this.hidden = denseLayers(pooled, width);
    this.classifier = new Linear(width, classCount + 1, { deviation: 0.01 });
    this.svms = new FittedLinear(width, classCount);
    this.regressor = declareClassRows(new FittedLinear(pooled, 4 * classCount), { width: 4 });
  }

  /**
   * From fc7 [rows, width], the logits [rows, 1 + classes]. They start at the three quarters of background that
   * training draws. Otherwise the hidden layers learn that share first, and many of their units die on the objects.
   */
  classify(hidden: Tensor): Tensor {
    const classCount = this.svms.bias.size;
    return this.classifier
      .forward(hidden)
      .add(tensor([Math.log(3 * classCount), ...Array(classCount).fill(0)]));
  }

  /** From fc7 [rows, width], each class's score [rows, classes]: its SVM's, and until that is fitted the softmax's. */
  score(hidden: Tensor): Tensor {
    const own = squashMargins(this.svms.forward(hidden));
    return this.svms.ifFitted(own, foregroundScores(this.classify(hidden)));
  }

  /** From `pooled` [rows, …], each class's deltas [rows, classes, 4]. Until the regressor is fitted they are 0. */
  regress(pooled: Tensor): Tensor {
    return this.regressor.ifFitted(this.regressor.forward(pooled), 0).reshape([pooled.shape[0], -1, 4]);
  }

  /** A training step changes the features, after which the SVMs and the regressor no longer suit them. */
  expireFits(): void {
    if (isTraining()) for (const { fitted } of [this.svms, this.regressor]) fitted.update(() => full([], 0));
  }
}
