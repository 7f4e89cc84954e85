import type { EngineOptions } from '@det/core';
import { engineOptionsSchema, functionSchema } from '@det/core/internal';
import { z } from 'zod';
import type { Architecture } from '../network/network.ts';
import { pathSchema } from '../network/path-schema.ts';
import { sizeSchema } from '../network/preprocessing.ts';
import { namesSchema } from '../weights/class-names.ts';
import type { DownloadProgress } from '../weights/download.ts';

export const loadOptionsSchema = engineOptionsSchema.extend({
  /**
   * The longer side of a resized image, in pixels. By default, what the weights were trained at. A model of fixed
   * size takes no other.
   */
  size: sizeSchema.optional(),
  /** With a model's name: torchvision's or transformers' file, or by default 'coco' for the publisher's. With a cfg: Darknet's file. */
  weights: pathSchema.optional(),
  /**
   * Other names for the classes: a list, or a text file with one a line. They also name the classes of Darknet's,
   * torchvision's or transformers' `weights`.
   */
  names: namesSchema.optional(),
  /** What built the network, for the checkpoint of a detector that you composed. */
  architecture: functionSchema<Architecture<never>>().optional(),
  /** Changes to the architecture's options that leave its weights' shapes alone, such as `frozenStages`. */
  config: z.record(z.string(), z.unknown()).default({}),
  /** Receives `{ name, received, total }` of each download. */
  onDownload: functionSchema<(progress: DownloadProgress) => void>().optional(),
});

export type LoadOptions = z.input<typeof loadOptionsSchema>;
export type ResolvedLoadOptions = z.output<typeof loadOptionsSchema>;

/** The engine's options, without the others beside them. */
export const engineOf = (options: EngineOptions): EngineOptions => engineOptionsSchema.strip().parse(options);
