import type { DetectionResult } from '@det/models';
import { z } from 'zod';
import { type RefusalCode, refusals } from './refusal.ts';

const fraction = z.number().min(0).max(1);

/** `Number` alone would read '' as 0. What stays text is refused as such. */
const toNumber = (text: unknown): unknown =>
  typeof text === 'string' && /^[\d.e+-]+$/i.test(text) ? Number(text) : text;

const switchSchema = z.preprocess(
  (text) => (text === 'true' || text === 'false' ? text === 'true' : text),
  z.boolean(),
);

/** The options that a request may give several times. */
export const listOptions = ['class', 'classThreshold'];

/** What a request may set, in its query or as fields of its form. */
export const requestOptionsSchema = z.object({
  threshold: z
    .preprocess(toNumber, fraction)
    .optional()
    .describe("Detections score above this. By default, the server's threshold."),
  class: z.array(z.string()).optional().describe('Only these classes are found. Repeat it for each name.'),
  classThreshold: z
    .array(z.string())
    .optional()
    .describe("One class's own threshold, such as `person=0.3`. Repeat it for each class."),
  agnosticNms: switchSchema
    .optional()
    .describe('Whether the lower of two overlapping boxes is dropped even if their classes differ.'),
  preview: switchSchema.optional().describe('Whether the answer includes the picture that the model saw.'),
});

const detectionSchema = z.object({
  label: z.string(),
  classId: z.int().min(0).describe("The index of `label` in the model's classes."),
  score: fraction,
  box: z
    .object({ x1: z.number(), y1: z.number(), x2: z.number(), y2: z.number() })
    .describe('In pixels of the upright image.'),
  mask: z
    .object({
      size: z.tuple([z.int(), z.int()]).describe("The image's height, then its width."),
      counts: z.string(),
    })
    .optional()
    .describe("From a model with masks: the object's pixels, in COCO's compressed run-length encoding."),
  keypoints: z
    .array(z.object({ name: z.string(), x: z.number(), y: z.number(), score: fraction }))
    .optional()
    .describe("From a model with keypoints: each of the model's points, in pixels of the upright image."),
  path: z
    .array(z.string())
    .optional()
    .describe('Where classes form a tree: the names from its root down to `label`.'),
});

export const resultSchema = z.object({
  width: z.int().min(1).describe("The upright image's, after its EXIF orientation."),
  height: z.int().min(1),
  detections: z.array(detectionSchema).describe('Best first.'),
  truncated: z
    .literal(true)
    .optional()
    .describe('Objects over the threshold were left out for want of room.'),
  damaged: z
    .literal(true)
    .optional()
    .describe("The JPEG's data is damaged, so part of the picture may be wrong."),
  pages: z
    .int()
    .min(2)
    .optional()
    .describe('The number of pages or frames, of which only the first was read.'),
  preview: z
    .string()
    .optional()
    .describe('If asked for: the picture that the model saw, as a JPEG in a `data:` URL. It may be shrunk.'),
}) satisfies z.ZodType<DetectionResult>;

export const modelSchema = z.object({
  name: z.string(),
  file: z.string().optional().describe("The name of the model's file, without its folder."),
  instance: z
    .uuid()
    .describe('New each time that the server starts, and so whenever its weights may be others.'),
  classes: z.array(z.string()),
  keypoints: z
    .object({
      names: z.array(z.string()),
      skeleton: z.array(z.tuple([z.int(), z.int()])).describe('The pairs of points to join, counted from 0.'),
      mirror: z.array(z.int()).optional().describe("The index of each point's twin in a mirror."),
    })
    .optional()
    .describe('The points of a model with keypoints.'),
  threshold: fraction.describe('The default of a request.'),
  maxBytes: z.int().min(1).describe('The longest body of a request.'),
  maxPixels: z.int().min(1).describe('The most pixels (width × height) of an image.'),
});

export const healthSchema = z.object({ status: z.literal('ok') });

export const errorSchema = z.object({
  error: z.object({
    code: z.enum(Object.keys(refusals) as RefusalCode[]),
    message: z.string().describe('The cause and the remedy.'),
  }),
});

export type DetectAnswer = z.output<typeof resultSchema>;
export type ModelAnswer = z.output<typeof modelSchema>;
export type ErrorAnswer = z.output<typeof errorSchema>;
