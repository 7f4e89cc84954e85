import type { Pair } from '@det/core';
import type { Freezing } from '../../network/backbone.ts';
import { withEvenSides } from '../fit-map.ts';
import { maxPooling, normedLayers } from './layers.ts';
import { type BackboneStage, StagedBackbone } from './staged.ts';

/** The paper's network, for images of 32 pixels, is the first three. The others go on doubling, to stride 32. */
const widths = [64, 128, 256, 512, 1024];

/**
 * EffNet (Freeman et al., 2018). A block separates everything: after a 1×1 convolution it filters each channel along
 * the rows, pools the columns, filters along those, and halves the rows' length as it mixes the channels.
 */
export class EffNet extends StagedBackbone {
  constructor(freezing: Freezing = {}) {
    const layer = normedLayers(freezing);
    const stages = widths.map((channels, index): BackboneStage => {
      const inner = channels / 2;
      const depthwise = (kernel: Pair) => layer(inner, inner, kernel, { groups: inner, activation: 'leaky' });
      const block = [
        { forward: withEvenSides },
        layer(widths[index - 1] ?? 3, inner, 1, { activation: 'leaky' }),
        depthwise([1, 3]),
        maxPooling([2, 1]),
        depthwise([3, 1]),
        layer(inner, channels, [1, 2], { stride: [1, 2], activation: 'leaky' }),
      ];
      return { channels, layers: { [`block${index + 1}`]: block } };
    });
    super(stages, freezing);
  }
}
