import { BatchNorm, Conv2d, GroupNorm, Module, parseOptions, type Tensor } from '@det/core';
import { z } from 'zod';
import { type Backbone, lastChannels } from '../../network/backbone.ts';
import type { Architecture, Task } from '../../network/network.ts';
import { backboneOptions, createBackbone } from '../../parts/backbones/backbones.ts';
import { applyDilatedLastStage } from '../../parts/backbones/later-stages.ts';
import { trunkLevel, trunkMaps } from '../../parts/backbones/trunk.ts';
import { fitMap, withEvenSides } from '../../parts/fit-map.ts';
import { type CreateNorm, Deconvolutions } from '../../parts/necks/deconvolution.ts';
import { ResidualBlock } from '../../parts/residual-block.ts';
import { DefaultBoxes, resolveScales, scalesSchema } from './default-boxes.ts';
import { MultiBox, type MultiBoxNeck, multiBoxOptions } from './multibox.ts';

const levels = 7;

const schemaFor = (task: Task) =>
  z.object({
    ...backboneOptions(task),
    ...multiBoxOptions(400),
    /** Without the deconvolution modules it is the paper's SSD513. */
    deconvolution: z.boolean().default(true),
    /** The width of the extra levels and the prediction modules. By default, half of the backbone's last. */
    channels: z.int().min(4).max(4096).multipleOf(4).optional(),
    /**
     * The default boxes' sides: 'coco', 'voc', or each level's as a share of the image's, and one more that bounds
     * the last.
     */
    scales: scalesSchema.default([0.04, 0.1, 0.27, 0.44, 0.61, 0.78, 0.95, 1.12]),
  });

export type DssdOptions = z.input<ReturnType<typeof schemaFor>>;

/**
 * The extras end in single cells, of which a small batch has too few for batch norm: it would detect with other
 * statistics than it trained with. So those levels normalise each image by itself.
 */
const normsOf =
  (level: number): CreateNorm =>
  (channels) =>
    level < 2 ? new BatchNorm(channels) : new GroupNorm(channels, { groups: 1 });

/** With a `side` of 2, its middle layer and its shortcut halve the map. */
function bottleneck(inputs: number, outputs: number, side: 1 | 2, level: number): ResidualBlock {
  const layer = (from: number, to: number, kernel: number): Conv2d =>
    new Conv2d(from, to, kernel, { stride: kernel, norm: normsOf(level)(to) });
  const inner = outputs / 4;
  return new ResidualBlock(
    [layer(inputs, inner, 1), layer(inner, inner, side), layer(inner, outputs, 1)],
    layer(inputs, outputs, side),
  );
}

/** The map of stride 8, the last stage's at stride 16, and five residual extras. Each gets a prediction module. */
class ResidualNeck extends Module implements MultiBoxNeck {
  readonly extras: ResidualBlock[];
  readonly deconvolutions: Deconvolutions | undefined;
  readonly predictionModules: ResidualBlock[];
  readonly channels: number[];

  constructor(backbone: Backbone, width: number, deconvolution: boolean) {
    super();
    const own = [backbone.features[trunkLevel(backbone) - 1].channels, lastChannels(backbone)];
    const upward = [...own, ...Array<number>(levels - own.length).fill(width)];
    this.extras = upward
      .slice(1, -1)
      .map((inputs, extra) => bottleneck(inputs, width, 2, own.length + extra));
    this.deconvolutions = deconvolution ? new Deconvolutions(upward, width / 2, normsOf) : undefined;
    this.predictionModules = (this.deconvolutions?.channels ?? upward).map((inputs, level) =>
      bottleneck(inputs, width, 1, level),
    );
    this.channels = upward.map(() => width);
  }

  forward(backbone: readonly Tensor[]): Tensor[] {
    const upward = [...backbone];
    for (const extra of this.extras) upward.push(extra.forward(withEvenSides(upward[upward.length - 1])));
    const maps = this.deconvolutions?.forward(upward) ?? upward;
    return maps.map((map, level) => this.predictionModules[level].forward(map));
  }
}

/** As in the paper's network, a last cell that the image only begins is left out: 513 pixels give 64 and 32. */
function dilatedMaps(backbone: Backbone, pixels: Tensor): Tensor[] {
  const whole = (map: Tensor, stride: number): Tensor =>
    fitMap(map, Math.floor(pixels.shape[1] / stride), Math.floor(pixels.shape[2] / stride));
  const [finer, trunk] = trunkMaps(backbone, pixels).slice(-2);
  return [whole(finer, 8), applyDilatedLastStage(backbone, whole(trunk, 16))];
}

/**
 * DSSD (Fu et al., 2017): SSD with a dilated last stage, residual extras and prediction modules, eight default boxes a
 * cell, and a way back down that gives each level the context of the coarser ones.
 */
export const dssd: Architecture<DssdOptions> = (task, options) => {
  const config = parseOptions(schemaFor(task), options, 'dssd');
  const backbone = createBackbone(config);
  const { channels = lastChannels(backbone) / 2 } = config;
  const scales = resolveScales(config.scales, levels);
  const resolved = { ...config, channels };
  return new MultiBox(task.classCount, resolved, {
    backbone,
    mapsOf: (pixels) => dilatedMaps(backbone, pixels),
    neck: new ResidualNeck(backbone, channels, config.deconvolution),
    defaultBoxes: new DefaultBoxes({ size: task.size, scales, ratios: Array(levels).fill([1.6, 2, 3]) }),
  });
};
