import { parseOptions, type Tensor } from '@det/core';
import type { Architecture } from '../../network/network.ts';
import { dilatedTrunkMap } from '../../parts/backbones/later-stages.ts';
import { trunkStride } from '../../parts/backbones/trunk.ts';
import { c4Schema, FasterRcnnC4, type FasterRcnnC4Options } from './c4.ts';

class AtrousFasterRcnn extends FasterRcnnC4 {
  protected override mapsOf(pixels: Tensor): Tensor[] {
    return [dilatedTrunkMap(this.backbone, pixels)];
  }
}

/**
 * Faster R-CNN as Huang et al. (2017) built it on Inception-ResNet-v2: C4 with a dilated trunk of stride 8, from which
 * regions are cropped and resized to 17×17, the size at which that network's last stage was trained.
 */
export const atrousFasterRcnn: Architecture<FasterRcnnC4Options> = (task, options) => {
  const config = parseOptions(
    c4Schema(task, { pooling: 'align', pooledSide: 17 }),
    options,
    'faster-rcnn-atrous',
  );
  return new AtrousFasterRcnn(task.classCount, config, { pooledStride: trunkStride / 2 });
};
