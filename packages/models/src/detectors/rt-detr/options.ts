import { z } from 'zod';
import type { Task } from '../../network/network.ts';
import { enoughQueries } from '../../network/queries.ts';
import { setOptions } from '../../parts/transformer/options.ts';

export const width = (usual: number) => z.int().min(1).default(usual);

/** The options that RT-DETRv2 and D-FINE share, for an architecture's schema. */
export const realTimeOptions = (task: Task) => ({
  ...setOptions(task),
  /** The hybrid encoder's width. RT-DETRv2 has 384 on ResNet-101. */
  encoderChannels: width(256),
  /** The width of the encoder's feed-forward layer. RT-DETRv2 has 2,048 on ResNet-101. */
  encoderHidden: width(1024),
  /** The width of the decoder's feed-forward layers. */
  hidden: width(1024),
  /** The decoder's depth. RT-DETRv2 has 4 on ResNet-34, and 6 on ResNet-50 and ResNet-101. */
  decoderLayers: width(3),
  /** The most detections in one image. The default grows to suit the fullest of `samples`. */
  queries: width(enoughQueries(300, task.samples)),
  /** The number of positive denoising queries in training, and of negative ones. 0 trains without. */
  denoising: z.int().min(0).default(100),
});
