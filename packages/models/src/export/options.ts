import { type ImageInput, maxImagePixels } from '@det/core';
import { z } from 'zod';
import { detectionCountSchema, detectOptionsSchema } from '../inference/detect-options.ts';
import { viewLimit } from '../inference/views/surveys.ts';

const imageSizeSchema = z
  .strictObject({ width: z.int().min(1), height: z.int().min(1) })
  .refine(({ width, height }) => width * height <= maxImagePixels, `at most ${maxImagePixels} pixels`);

export const exportOptionsSchema = detectOptionsSchema.pick({ threshold: true, nms: true }).extend({
  /** The most detections of an image. Like `nms`, it is fixed in the graph, while `threshold` is only suggested. */
  maxDetections: detectionCountSchema.default(viewLimit.usual),
  /** The only size of image that the file takes, for runtimes that want fixed shapes. By default it takes any. */
  imageSize: imageSizeSchema.optional(),
  /** How the file stores its weights, for a half or a quarter of the size. It computes in float32 all the same. */
  weightType: z.enum(['float32', 'float16', 'int8']).default('float32'),
  /** Exports one pass of a model whose `detect` makes several by default. The file then finds other boxes. */
  singlePass: z.boolean().default(false),
  /** The photos to check the file on, in the place of generated pictures, or false for no check. */
  check: z.union([z.boolean(), z.array(z.custom<ImageInput>()).min(1).readonly()]).default(true),
});

export type ExportOptions = z.input<typeof exportOptionsSchema>;
