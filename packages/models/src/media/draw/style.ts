import { z } from 'zod';
import type { FieldOutputs } from '../../fields/field.ts';
import { skeletonSchema } from '../../fields/keypoint-layout.ts';

export const styleSchema = z.object({
  /** Blurs each detection's box past recognition. Boxes, captions, masks and keypoints are then drawn only if asked for. */
  blur: z.boolean().optional(),
  /** False leaves out the boxes. */
  boxes: z.boolean().optional(),
  /** False leaves out the captions. */
  captions: z.boolean().optional(),
  /** Whether captions have the score. */
  scores: z.boolean().optional(),
  /** False leaves out the masks. */
  masks: z.boolean().optional(),
  /** False leaves out the keypoints. */
  keypoints: z.boolean().optional(),
  /** The keypoints that lines join, such as `detector.keypoints.skeleton`. COCO's points have theirs by default. */
  skeleton: skeletonSchema.optional(),
  /** The boxes' line width, in pixels. By default it follows the picture's size. */
  lineWidth: z.int().min(1).max(200).optional(),
  /** The captions' size, in pixels. By default it follows the picture's size. */
  fontSize: z.int().min(6).max(500).optional(),
  /** 'object' tells apart a crowd of one class. It is the default for detections with a `trackId`. */
  colourBy: z.enum(['class', 'object']).optional(),
  /** Colours by label, such as `{ cat: '#ff8800' }`. They take the place of all others. */
  colours: z
    .record(
      z.string(),
      z.string().refine((text) => /^#[\da-f]{6}$/i.test(text), "a colour such as '#ff8800'"),
    )
    .optional(),
});

export type DrawStyle = z.output<typeof styleSchema>;

export function shows(style: DrawStyle, part: 'boxes' | 'captions' | keyof FieldOutputs): boolean {
  const asked: Partial<Record<typeof part, boolean>> = style;
  return asked[part] ?? !style.blur;
}

/** Red, green and blue, from 0 to 255. */
export type Colour = Uint8Array;

const parseColour = (hex: string): Colour => Buffer.from(hex.slice(1), 'hex');

export const ink = parseColour('#0b1020');
export const white = parseColour('#ffffff');

/** Bright enough that dark text is readable on each. */
const palette = [
  ...['#ff6b6b', '#38bdf8', '#a3e635', '#fbbf24', '#c084fc', '#2dd4bf', '#fb923c', '#f472b6'],
  ...['#818cf8', '#4ade80', '#fde047', '#67e8f9', '#fda4af', '#d6b98c', '#e879f9', '#cbd5e1'],
].map(parseColour);

export const paletteColour = (number: number): Colour => palette.at(number % palette.length) as Colour;

/** `index` is the detection's place among its picture's. */
export function colourOf(
  { label, classId, trackId }: { label: string; classId: number; trackId?: number },
  index: number,
  { colours = {}, colourBy = trackId === undefined ? 'class' : 'object' }: DrawStyle,
): Colour {
  if (Object.hasOwn(colours, label)) return parseColour(colours[label]);
  return paletteColour(colourBy === 'class' ? classId : (trackId ?? index + 1) - 1);
}

/** The colour of text that is readable on `background`. */
export const inkOn = ([red, green, blue]: Colour): Colour =>
  0.3 * red + 0.59 * green + 0.11 * blue > 110 ? ink : white;
