import { types } from 'node:util';
import { DetError, maxImagePixels, parseOptions } from '@det/core';
import { mention } from '@det/core/wording';
import { z } from 'zod';
import { detectDefaults } from '../defaults.ts';
import { fields } from '../fields/fields.ts';
import type { TestTime } from '../network/network.ts';
import { type ClassFilter, classFilterSchema, thresholdsByClassId } from './class-filter.ts';
import type { Detector } from './detector.ts';
import { viewLimit } from './views/surveys.ts';
import { repeatIou, singlePass, testTimeSchema } from './views/test-time.ts';
import { tilingSchema } from './views/tiles.ts';

const corners = z.object({ x1: z.number(), y1: z.number(), x2: z.number(), y2: z.number() });

export const detectionCountSchema = z.int().min(1).max(viewLimit.most);

export const detectOptionsSchema = z.object({
  /**
   * Detections score above this. By default, the detector's `threshold`: the best that training found, a pretrained
   * model's own, or 0.5.
   */
  threshold: z.number().min(0).max(1).optional(),
  /** Of two boxes of one class that overlap by more than this IoU, the lower is dropped. Most models' default is 0.5. */
  nms: z.number().min(0).max(1).optional(),
  /**
   * The most detections of an image. By default 300, or with `tile`, 300 for each tile. `Infinity` keeps all. A
   * result that was cut has `truncated: true`.
   */
  maxDetections: z.union([detectionCountSchema, z.literal(Infinity)]).optional(),
  ...classFilterSchema.shape,
  ...tilingSchema.shape,
  ...testTimeSchema.shape,
  /** An image of more pixels is refused from its header, with an `ImageError`. By default, 200 million. */
  maxPixels: z.int().min(1).max(maxImagePixels).optional(),
  /** Once it aborts, the call rejects with its reason, and work that has not started is dropped. */
  signal: z.custom<AbortSignal>((value) => value instanceof AbortSignal, 'an AbortSignal').optional(),
  /**
   * For R-CNN, SPP-net and Fast R-CNN: one image's regions in Selective Search's place, best first, in its own
   * pixels. They are boxes, or x1, y1, x2, y2 of each.
   */
  proposals: z
    .union([
      z
        .array(corners)
        .transform((boxes) => Float32Array.from(boxes.flatMap(({ x1, y1, x2, y2 }) => [x1, y1, x2, y2]))),
      z
        .custom<Float32Array>(types.isFloat32Array, 'boxes or a Float32Array')
        .transform((values) => values.slice()),
    ])
    .refine(
      (values) => values.length % 4 === 0 && values.every(Number.isFinite),
      'four finite numbers for each box',
    )
    .optional(),
});

export type DetectOptions = z.input<typeof detectOptionsSchema>;
export type ResolvedOptions = z.output<typeof detectOptionsSchema> &
  ClassFilter &
  TestTime & { threshold: number; nms: number };

/** Checks the options of one call, and fills in the detector's own defaults. */
export function resolveOptions(detector: Detector, options: DetectOptions, caller: string): ResolvedOptions {
  const { name, network } = detector;
  const parsed = parseOptions(detectOptionsSchema, options, caller);
  const {
    proposals,
    tile,
    overlap,
    threshold = detector.threshold,
    nms = network.nms ?? detectDefaults.nms,
  } = parsed;
  if (proposals && !network.proposals)
    throw new DetError('bad-option', `${name} takes no proposals. R-CNN, SPP-net and Fast R-CNN do.`, {
      option: 'proposals',
    });
  if (proposals && tile)
    throw new DetError(
      'bad-option',
      `${caller}: each tile gets its own proposals. Leave out \`proposals\` or \`tile\`.`,
      { option: 'proposals' },
    );
  if (overlap !== undefined && !tile)
    throw new DetError('bad-option', `${caller}: \`overlap\` needs \`tile\`.`, { option: 'overlap' });
  const own = network.testTime ?? singlePass;
  const { scales = own.scales, flip = own.flip, vote = own.vote } = parsed;
  if (network.fixedSize && Math.max(...scales) > 1)
    throw new DetError(
      'bad-option',
      `${name} has a fixed size, so its \`scales\` cannot exceed 1. To enlarge an image, use \`tile\`.`,
      { option: 'scales' },
    );
  const mirrorFault =
    flip && fields.map((field) => field.mirrorFault?.(network.fieldSettings ?? {})).find(Boolean);
  if (mirrorFault)
    throw new DetError(
      'bad-option',
      `${name} cannot detect in a mirrored image: ${mirrorFault}. Leave out ${mention('flip')}.`,
      { option: 'flip' },
    );
  const filter: ClassFilter = {
    thresholdsByClassId: thresholdsByClassId(detector, parsed, threshold),
    // A network that needs no NMS has an IoU of 1, which would drop nothing.
    agnosticIou: parsed.agnosticNms ? (parsed.nms ?? Math.min(nms, repeatIou)) : undefined,
  };
  return { ...parsed, ...filter, threshold, nms, scales, flip, vote };
}
