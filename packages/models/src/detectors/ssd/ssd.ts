import { Conv2d, Module, maxPool2d, parseOptions, type Tensor, Variable } from '@det/core';
import { z } from 'zod';
import type { Backbone } from '../../network/backbone.ts';
import { lastChannels } from '../../network/backbone.ts';
import type { Architecture, Task } from '../../network/network.ts';
import { backboneOptions, createBackbone } from '../../parts/backbones/backbones.ts';
import { applyLayers } from '../../parts/chain.ts';
import { DefaultBoxes, resolveScales, scalesSchema } from './default-boxes.ts';
import { Extras } from './extras.ts';
import { MultiBox, type MultiBoxNeck, multiBoxOptions } from './multibox.ts';

const schemaFor = (task: Task) =>
  z.object({
    ...backboneOptions(task),
    ...multiBoxOptions(400),
    /** SSD300's six levels, or SSD512's seven. */
    form: z.literal([300, 512]).default(300),
    /**
     * The default boxes' sides: 'coco', 'voc', or each level's as a share of the image's, and one more that bounds
     * the last.
     */
    scales: scalesSchema.default('coco'),
  });

export type SsdOptions = z.input<ReturnType<typeof schemaFor>>;

interface ExtraPlan {
  outputs: number;
  kernel: number;
  stride: number;
  padding: number;
}

const halving = (outputs: number): ExtraPlan => ({ outputs, kernel: 3, stride: 2, padding: 1 });
const unpadded: ExtraPlan = { outputs: 256, kernel: 3, stride: 1, padding: 0 };

/** `extras` make the levels after the first two. They and `steps` are fitted to the form's own size. */
const forms = {
  300: {
    levels: 6,
    extras: [halving(512), halving(256), unpadded, unpadded],
    ratios: [[2], [2, 3], [2, 3], [2, 3], [2], [2]],
    steps: [8, 16, 32, 64, 100, 300],
  },
  512: {
    levels: 7,
    extras: [halving(512), halving(256), halving(256), halving(256), { ...unpadded, kernel: 4, padding: 1 }],
    ratios: [[2], [2, 3], [2, 3], [2, 3], [2, 3], [2], [2]],
    steps: [8, 16, 32, 64, 128, 256, 512],
  },
} as const;

const extraBlock =
  ({ outputs, kernel, ...window }: ExtraPlan) =>
  (inputs: number): Conv2d[] => [
    new Conv2d(inputs, outputs / 2, 1, { activation: 'relu' }),
    new Conv2d(outputs / 2, outputs, kernel, { ...window, activation: 'relu' }),
  ];

/**
 * The levels from stride 8 up. VGG-16 has no layers past stride 16, so there its dense layers return as the
 * convolutions conv6 and conv7. Another backbone's own coarser maps stand in for the first extras.
 */
class SsdNeck extends Module implements MultiBoxNeck {
  /** The finest map is shallow and has a magnitude of its own, so it is L2-normalised and multiplied by this. */
  readonly scale: Variable;
  readonly dense: Conv2d[] = [];
  readonly extras: Extras;
  readonly channels: readonly number[];

  constructor(backbone: Backbone, extras: readonly ExtraPlan[]) {
    super();
    let maps = backbone.features.filter(({ stride }) => stride >= 8);
    if (backbone.denseAsConvolutions) {
      this.dense = [
        new Conv2d(lastChannels(backbone), 1024, 3, { dilation: 6, activation: 'relu' }),
        new Conv2d(1024, 1024, 1, { activation: 'relu' }),
      ];
      maps = [maps[0], { channels: 1024, stride: 16 }];
    }
    this.scale = new Variable([maps[0].channels], { mean: 20 });
    this.extras = new Extras(maps, extras.slice(maps.length - 2).map(extraBlock));
    this.channels = this.extras.channels;
  }

  forward(backbone: readonly Tensor[]): Tensor[] {
    const [finest, ...coarser] = this.extras.forward(
      this.dense.length > 0 ? this.#throughDense(backbone) : backbone,
    );
    const length = finest.square().sum(3, { keep: true }).maximum(1e-24).sqrt();
    return [finest.div(length).mul(this.scale), ...coarser];
  }

  #throughDense([, conv4, conv5]: readonly Tensor[]): Tensor[] {
    return [conv4, applyLayers(this.dense, maxPool2d(conv5, 3, { stride: 1, padding: 1 }))];
  }
}

/**
 * SSD (Liu et al., 2016): one 3×3 convolution on each of six or seven maps scores and refines its default boxes.
 * At a size other than its form's, every extra level halves the one before.
 */
export const ssd: Architecture<SsdOptions> = (task, options) => {
  const config = parseOptions(schemaFor(task), options, 'ssd');
  const { levels, extras, ratios, steps } = forms[config.form];
  const { size } = task;
  const isOwnSize = size === config.form;
  const scales = resolveScales(config.scales, levels);
  const backbone = createBackbone(config);
  return new MultiBox(task.classCount, config, {
    backbone,
    neck: new SsdNeck(backbone, isOwnSize ? extras : extras.map(({ outputs }) => halving(outputs))),
    defaultBoxes: new DefaultBoxes({ size, scales, ratios, steps: isOwnSize ? steps : undefined }),
  });
};
