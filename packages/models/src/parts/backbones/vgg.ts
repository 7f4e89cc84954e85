import { Conv2d, Module, maxPool2d, type Tensor } from '@det/core';
import type { Backbone, FeatureShape, Freezing } from '../../network/backbone.ts';
import { applyLayers } from '../chain.ts';

const widthsByStage = [
  [64, 64],
  [128, 128],
  [256, 256, 256],
  [512, 512, 512],
  [512, 512, 512],
];

/** Rounding up, as the original does, keeps the last row and column of an odd map: SSD300's 75 becomes 38. */
const halve = (x: Tensor): Tensor => maxPool2d(x, 2, { ceil: true });

/** VGG-16 (Simonyan and Zisserman, 2015), without its dense layers. It gives conv3_3, conv4_3, conv5_3 and pool5. */
export class Vgg16 extends Module implements Backbone {
  readonly denseAsConvolutions = true;
  readonly stages: Conv2d[][];
  readonly features: FeatureShape[] = [256, 512, 512, 512].map((channels, level) => ({
    channels,
    stride: 4 << level,
  }));

  constructor({ frozenStages = 0 }: Freezing = {}) {
    super();
    let channels = 3;
    this.stages = widthsByStage.map((widths) =>
      widths.map((width) => {
        const inputs = channels;
        channels = width;
        return new Conv2d(inputs, width, 3, { activation: 'relu' });
      }),
    );
    for (const layer of this.stages.slice(0, frozenStages).flat()) layer.freeze();
  }

  forward(pixels: Tensor): Tensor[] {
    let x = pixels;
    const maps = this.stages.map((layers) => {
      const map = applyLayers(layers, x);
      x = halve(map);
      return map;
    });
    return [...maps, x].slice(-this.features.length);
  }

  lastStage(map: Tensor): Tensor {
    return halve(map);
  }

  publishedName(name: string): string {
    // The published list counts each ReLU and each pooling as a layer.
    return name.replace(/^stages\.(\d)\.(\d)/, (_, stage, index) => {
      const convolutions = widthsByStage.slice(0, Number(stage)).flat().length + Number(index);
      return `features.${2 * convolutions + Number(stage)}`;
    });
  }
}
