import { parseOptions } from '@det/core';
import { sealed, writeFileAtomically } from '@det/core/internal';
import { z } from 'zod';
import type { PictureInput } from '../../inference/picture-input.ts';
import { boxSchema } from '../tracking/stream.ts';
import type { DrawnDetection } from './overlay.ts';
import { paintDetections } from './paint.ts';
import { encoderFor, withPixels } from './picture-file.ts';
import { styleSchema } from './style.ts';

export type { DrawnDetection };

const optionsSchema = styleSchema.extend({
  /** Where to write the picture, in the format of the extension. Its folder is created. */
  file: z.string().optional(),
});

export type DrawOptions = z.input<typeof optionsSchema>;

/** What drawing, cutting and tables need of each detection. */
export const detectionsSchema = z.object({
  detections: z.array(z.object({ label: z.string(), box: boxSchema })),
});

/**
 * Draws each detection's box, in pixels of the upright image, with its id, label and score, tints its mask, and draws its keypoints.
 *
 * @param options Or `file` alone.
 * @returns The encoded picture: a PNG, unless `file` names another format.
 * @example
 * await drawDetections('street.jpg', faces, { blur: true, file: 'blurred.jpg' });
 */
export async function drawDetections(
  input: PictureInput,
  detections: readonly DrawnDetection[],
  options: string | DrawOptions = {},
): Promise<Uint8Array> {
  const given = typeof options === 'string' ? { file: options } : options;
  const { file, ...style } = parseOptions(optionsSchema, given, 'drawDetections');
  // A box that cannot be blurred must not pass for one that was.
  if (style.blur) parseOptions(detectionsSchema, { detections }, 'drawDetections');
  const encode = encoderFor(file ?? 'the detections.png');
  const bytes = await withPixels(input, async (pixels) => {
    await paintDetections(pixels, detections, style);
    return encode(pixels);
  });
  if (file === undefined) return bytes;
  const output = sealed(bytes, file);
  await writeFileAtomically(file, [output]);
  return output;
}
