import { maxPool2d, parseOptions, type Tensor } from '@det/core';
import { z } from 'zod';
import type { Architecture, Task } from '../../network/network.ts';
import { trunkLevel, trunkMaps, trunkStride } from '../../parts/backbones/trunk.ts';
import { TopDownModulation } from '../../parts/necks/modulation.ts';
import { c4Schema, FasterRcnnC4 } from './c4.ts';

const schemaFor = (task: Task) =>
  c4Schema(task).extend({
    /** The width of the top-down and the lateral modules. */
    channels: z.int().min(1).max(4096).default(128),
    /** The stride of the map at which the top-down path ends, which the RPN and the regions read. */
    finestStride: z.literal([4, 8]).default(4),
  });

export type TdmOptions = z.input<ReturnType<typeof schemaFor>>;
type TdmConfig = z.output<ReturnType<typeof schemaFor>>;

class ModulatedFasterRcnn extends FasterRcnnC4<TdmConfig> {
  readonly neck: TopDownModulation;

  constructor(classCount: number, config: TdmConfig) {
    super(classCount, config, { pooledStride: config.finestStride });
    this.neck = new TopDownModulation(this.backbone.features.slice(0, trunkLevel(this.backbone) + 1), config);
  }

  protected override mapsOf(pixels: Tensor): Tensor[] {
    const map = this.neck.forward(trunkMaps(this.backbone, pixels));
    // The RPN strides over the fine map, and so costs no more than on the trunk's.
    return [maxPool2d(map, 1, { stride: trunkStride / this.config.finestStride }), map];
  }
}

/** Faster R-CNN with top-down modulation (Shrivastava et al., 2016): C4, whose RPN and regions read a finer map. */
export const fasterRcnnTdm: Architecture<TdmOptions> = (task, options) =>
  new ModulatedFasterRcnn(task.classCount, parseOptions(schemaFor(task), options, 'faster-rcnn-tdm'));
