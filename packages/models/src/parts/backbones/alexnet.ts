import { Conv2d, conv2d, Module, maxPool2d, type Tensor } from '@det/core';
import type { Backbone, FeatureShape, Freezing } from '../../network/backbone.ts';
import { applyLayers } from '../chain.ts';

/** The published list counts each ReLU and each pooling as a layer. */
const publishedPlaces = [0, 3, 6, 8, 10];

const halve = (map: Tensor, padding: number): Tensor => maxPool2d(map, 3, { stride: 2, padding });

/**
 * AlexNet (Krizhevsky et al., 2012) in torchvision's form, with one tower and no response normalisation, and without
 * its dense layers. It gives conv1, conv2, conv5 and pool5. As in SPP-net, each window is padded by half its side, so
 * that a map's cell lies over its own pixels.
 */
export class AlexNet extends Module implements Backbone {
  readonly layers = [
    new Conv2d(3, 64, 11, { stride: 4, activation: 'relu' }),
    new Conv2d(64, 192, 5, { activation: 'relu' }),
    new Conv2d(192, 384, 3, { activation: 'relu' }),
    new Conv2d(384, 256, 3, { activation: 'relu' }),
    new Conv2d(256, 256, 3, { activation: 'relu' }),
  ];
  readonly features: FeatureShape[] = [64, 192, 256, 256].map((channels, level) => ({
    channels,
    stride: 4 << level,
  }));

  constructor({ frozenStages = 0 }: Freezing = {}) {
    super();
    for (const layer of this.layers.slice(0, frozenStages)) layer.freeze();
  }

  forward(pixels: Tensor): Tensor[] {
    return this.#mapsFrom(this.layers[0].forward(pixels), 1);
  }

  /** pool5 with the classifier's own padding, which makes [N, 6, 6, 256] of `crops` [N, 227, 227, 3]. */
  forwardAsClassifier(crops: Tensor): Tensor {
    const { weight, bias } = this.layers[0];
    const first = conv2d(crops, weight, { stride: 4, padding: 2 }).add(bias as Tensor);
    return this.#mapsFrom(first.relu(), 0)[3];
  }

  lastStage(map: Tensor): Tensor {
    return halve(map, 1);
  }

  publishedName(name: string): string {
    return name.replace(/^layers\.(\d)/, (_, index) => `features.${publishedPlaces[index]}`);
  }

  #mapsFrom(first: Tensor, poolPadding: number): Tensor[] {
    const second = this.layers[1].forward(halve(first, poolPadding));
    const fifth = applyLayers(this.layers.slice(2), halve(second, poolPadding));
    return [first, second, fifth, halve(fifth, poolPadding)];
  }
}
