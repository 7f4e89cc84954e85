import { crossEntropy, Linear, Module, parseOptions, softmax, type Tensor } from '@det/core';
import { z } from 'zod';
import { type Backbone, coarsestStride, lastChannels } from '../../network/backbone.ts';
import type {
  Architecture,
  ImageBatch,
  Network,
  Predictions,
  PredictOptions,
  Targets,
  Task,
} from '../../network/network.ts';
import { backboneOptions, createBackbone } from '../../parts/backbones/backbones.ts';
import { bestScores } from '../../parts/postprocess.ts';
import { wholeImages } from '../../parts/roi-pooling.ts';
import type { Variant } from '../variant.ts';

// The backbone is what is being trained, so none of it is frozen, even when it starts from trained weights.
const schemaFor = (task: Task) => z.object(backboneOptions({ ...task, pretrained: false }));

export type ClassifierOptions = z.input<ReturnType<typeof schemaFor>>;

class Classifier extends Module implements Network {
  readonly learnsFrom = ['imageLabels'] as const;
  readonly preprocessing = { fit: 'stretch' } as const;
  readonly augmentation = { scale: [1, 1] as [number, number], crop: 0.5, exposure: 1.3, saturation: 1.3 };
  readonly backbone: Backbone;
  readonly head: Linear;

  constructor(
    classCount: number,
    readonly config: z.output<ReturnType<typeof schemaFor>>,
  ) {
    super();
    this.backbone = createBackbone(config);
    this.head = new Linear(lastChannels(this.backbone), classCount, { deviation: 0.01 });
  }

  get stride(): number {
    return coarsestStride(this.backbone);
  }

  loss(images: ImageBatch, { imageLabels }: Targets): Record<string, Tensor> {
    return { class: crossEntropy(this.#logits(images), imageLabels).mean() };
  }

  predict(images: ImageBatch, { threshold }: PredictOptions): Predictions {
    const { scores, classes } = bestScores(softmax(this.#logits(images)).unsqueeze(1), 1, threshold);
    return { boxes: wholeImages(images.sizes).boxes, scores, classes };
  }

  #logits({ pixels }: ImageBatch): Tensor {
    const maps = this.backbone.forward(pixels);
    return this.head.forward(maps[maps.length - 1].mean([1, 2]));
  }
}

/**
 * An image classifier, for pretraining a backbone at any size. It reports its best class as one detection of the
 * whole image, so the trainer, the metrics and checkpoints serve it as they are.
 */
export const classifier: Architecture<ClassifierOptions> = (task, options) =>
  new Classifier(task.classCount, parseOptions(schemaFor(task), options, 'classifier'));

export const classifierVariants = {
  'classifier-*': { family: 'classifier', architecture: classifier, size: 224, listed: [] },
} satisfies Record<string, Variant<ClassifierOptions>>;
