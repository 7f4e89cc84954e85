import type { Network } from '../../network/network.ts';
import type { Convention } from '../../weights/assign.ts';
import { rename } from '../rename.ts';
import type { StoredShapes, TransformersLayout } from './layout.ts';

/** The names and layout of the transformers library's form of `network`. */
export const transformersConvention = (
  { backbone }: Network,
  layout: TransformersLayout,
  has: StoredShapes['has'],
): Convention => ({
  nameOf: (name) =>
    name.startsWith('backbone.')
      ? layout.backboneName(backbone, name.slice('backbone.'.length), has)
      : rename(name, layout.names),
  channelsFirst: true,
  spare: /(num_batches_tracked|_points_scale|decoder\.(up|reg_scale)|denoising_class_embed\.weight)$/,
});
