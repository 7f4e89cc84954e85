import { type Freezing, unitNormalisation } from '../../network/backbone.ts';
import { Branches, inceptionName } from './branches.ts';
import { type CreateLayer, maxPooling, normedLayers } from './layers.ts';
import { type BackboneStage, StagedBackbone } from './staged.ts';

/** Szegedy et al., 2015, table 1. */
function stagesOf(layer: CreateLayer): BackboneStage[] {
  /** The widths of the 1×1 branch, of two branches that first reduce their input, and of the pooled one. */
  const inception = (inputs: number, direct: number, second: number[], third: number[], pooled: number) =>
    new Branches([
      layer(inputs, direct, 1),
      ...[second, third].map(([reduced, outputs]) => [layer(inputs, reduced, 1), layer(reduced, outputs, 3)]),
      [maxPooling(3, { stride: 1, padding: 1 }), layer(inputs, pooled, 1)],
    ]);
  const pool = maxPooling(3, { stride: 2, ceil: true });
  return [
    { channels: 64, layers: { conv1: layer(3, 64, 7, { stride: 2 }) } },
    { channels: 192, layers: { pool, conv2: layer(64, 64, 1), conv3: layer(64, 192, 3) } },
    {
      channels: 480,
      layers: {
        pool,
        inception3a: inception(192, 64, [96, 128], [16, 32], 32),
        inception3b: inception(256, 128, [128, 192], [32, 96], 64),
      },
    },
    {
      channels: 832,
      layers: {
        pool,
        inception4a: inception(480, 192, [96, 208], [16, 48], 64),
        inception4b: inception(512, 160, [112, 224], [24, 64], 64),
        inception4c: inception(512, 128, [128, 256], [24, 64], 64),
        inception4d: inception(512, 112, [144, 288], [32, 64], 64),
        inception4e: inception(528, 256, [160, 320], [32, 128], 128),
      },
    },
    {
      channels: 1024,
      layers: {
        pool: maxPooling(2, { ceil: true }),
        inception5a: inception(832, 256, [160, 320], [32, 128], 128),
        inception5b: inception(832, 384, [192, 384], [48, 128], 128),
      },
    },
  ];
}

/** GoogLeNet in the form of torchvision's weights: with batch norm, and 3×3 filters where the paper has 5×5. */
export class GoogLeNet extends StagedBackbone {
  readonly normalisation = unitNormalisation;

  constructor({ epsilon = 1e-3, ...freezing }: Freezing = {}) {
    super(stagesOf(normedLayers({ ...freezing, epsilon })), freezing);
  }

  override publishedName(name: string): string {
    return inceptionName(super.publishedName(name), 1);
  }
}
