import type { StoredShapes, TransformersLayout } from './layout.ts';
import { pointWeights, realTimeConfig, rtDetrLayout } from './rt-detr.ts';

/** For each point of each level, one over the level's number of points. */
const pointScales = 'model.decoder.layers.0.encoder_attn.num_points_scale';
const fusion = 'model.encoder.fpn_blocks.0.csp_rep1';

function pointsOf(file: StoredShapes): number[] {
  const scales = file.values(pointScales);
  const counts: number[] = [];
  for (let at = 0; at < scales.length; at += counts[counts.length - 1])
    counts.push(Math.max(1, Math.round(1 / scales[at])));
  return counts;
}

const { encode_proj_layers: _, ...assumed } = rtDetrLayout.assumed;

export const dFineLayout: TransformersLayout = {
  ...rtDetrLayout,
  modelTypes: ['d_fine'],
  aliases: [...rtDetrLayout.aliases, [/\.mlp\.layers\.0/, '.fc1'], [/\.mlp\.layers\.1/, '.fc2']],
  backboneName: (backbone, name) => `model.backbone.model.${backbone.publishedName(name)}`,
  names: [
    [/(topDown|bottomUp)(\.\d)\.input/, '$1$2.conv1'],
    [/(topDown|bottomUp)(\.\d)\.output/, '$1$2.conv4'],
    [/\.stages\.0/, '.csp_rep1'],
    [/\.stages\.1/, '.csp_rep2'],
    [/\.transitions\.0/, '.conv2'],
    [/\.transitions\.1/, '.conv3'],
    [/(downsamplers\.\d)\.pointwise/, '$1.conv1'],
    [/\.depthwise/, '.conv2'],
    [/crossAttention\.gates/, 'gateway.gate'],
    [/crossAttention\.norm/, 'gateway.norm'],
    [/^decoder\.reference/, 'decoder.pre_bbox_head'],
    [/heads\.(\d+)\.quality/, 'lqe_layers.$1.reg_conf'],
    ...rtDetrLayout.names,
  ],
  headsOf: (file) => file.rows(pointWeights) / file.rows(pointScales),
  configOf: (file, { queries }) => ({
    ...realTimeConfig(file),
    fusionChannels: file.rows(`${fusion}.conv1.conv.weight`),
    fusionBlocks: file.count(`${fusion}.bottlenecks`),
    points: pointsOf(file),
    bins: file.rows('model.decoder.bbox_embed.0.layers.2.bias') / 4 - 1,
    reach: Math.abs(file.values('model.decoder.up')[0]),
    curvature: Math.abs(file.values('model.decoder.reg_scale')[0]),
    queries,
  }),
  assumed: { ...assumed, eval_size: null },
  assumedOf: (file) => ({ encode_proj_layers: [file.count('model.encoder_input_proj') - 1] }),
};
