// The layers of a network, as plain data. A preset derives its plan from a version and a scale, and an importer from a file.
import { roundUp } from '@det/core';
import { z } from 'zod';

const channels = z.int().min(1).max(4096);
const repeats = z.int().min(1).max(32);

const cspSchema = z.strictObject({
  kind: z.literal('csp'),
  outputs: channels,
  /** The width of each of the two halves. */
  hidden: channels,
  repeats,
  /** A bottleneck, a smaller CSP block of two bottlenecks, or a bottleneck and then attention. */
  unit: z.enum(['bottleneck', 'nested', 'attention']),
  /** The width inside a unit. */
  inner: channels,
  residual: z.boolean(),
});

const blockSchema = z.discriminatedUnion('kind', [
  z.strictObject({ kind: z.literal('halving'), outputs: channels }),
  cspSchema,
  z.strictObject({
    kind: z.literal('pooling'),
    outputs: channels,
    /** Whether SiLU follows its first convolution. */
    activated: z.boolean(),
    residual: z.boolean(),
  }),
  z.strictObject({ kind: z.literal('attention'), outputs: channels, repeats }),
]);

const headSchema = z.strictObject({
  boxWidth: channels,
  classWidth: channels,
  /** Whether the class branch has depthwise-separable convolutions. */
  separable: z.boolean(),
  /** Each distance is the mean of a distribution over this many bins. With 1, it is predicted as it is. */
  bins: z.int().min(1).max(64),
  /** Whether a second head learns to give one box for each object. */
  oneToOne: z.boolean(),
  masks: z
    .strictObject({
      prototypes: channels,
      prototypeWidth: channels,
      coefficientWidth: channels,
      /** Whether the prototypes draw on every level, and not just on the finest. */
      fused: z.boolean(),
    })
    .optional(),
  pose: z
    .strictObject({
      width: channels,
      /** Whether each point has a score beside its x and y. */
      scored: z.boolean(),
      /** Whether offsets are in strides from a cell's centre, as in YOLO26, or in double strides from its corner. */
      centred: z.boolean(),
    })
    .optional(),
});

export const planSchema = z
  .strictObject({
    backbone: z.array(blockSchema).min(1).max(64),
    /** One block for each level but the coarsest, from coarse to fine. */
    topDown: z.array(cspSchema).min(1).max(4),
    /** One block for each level but the finest, from fine to coarse. */
    bottomUp: z.array(cspSchema).min(1).max(4),
    head: headSchema,
  })
  .refine(({ topDown, bottomUp }) => topDown.length === bottomUp.length, 'as many blocks up as down');

export type Plan = z.output<typeof planSchema>;
export type BlockPlan = z.output<typeof blockSchema>;
export type CspPlan = z.output<typeof cspSchema>;
export type HeadPlan = z.output<typeof headSchema>;
export type MaskPlan = NonNullable<HeadPlan['masks']>;
export type PosePlan = NonNullable<HeadPlan['pose']>;

export const versions = ['v8', '11', '26'] as const;
export const scales = ['n', 's', 'm', 'l', 'x'] as const;
export type Version = (typeof versions)[number];
export type Scale = (typeof scales)[number];

/** The factors on a block's repeats and on its channels, and the most channels before that. */
type Factors = Record<Scale, readonly [depth: number, width: number, most: number]>;

const factorsOfV8: Factors = {
  n: [0.33, 0.25, 1024],
  s: [0.33, 0.5, 1024],
  m: [0.67, 0.75, 768],
  l: [1, 1, 512],
  x: [1, 1.25, 512],
};
const laterFactors: Factors = {
  n: [0.5, 0.25, 1024],
  s: [0.5, 0.5, 1024],
  m: [0.5, 1, 512],
  l: [1, 1, 512],
  x: [1, 1.5, 512],
};

/** The plan of a published model. `points` is the number of keypoints of a pose model. */
export function planOf(version: Version, scale: Scale, hasMasks: boolean, points = 0): Plan {
  const [isV8, is26] = [version === 'v8', version === '26'];
  const [depth, width, most] = (isV8 ? factorsOfV8 : laterFactors)[scale];
  const wide = (full: number): number => roundUp(Math.min(full, most) * width, 8);
  const deep = (full: number): number => Math.max(Math.round(full * depth), 1);
  const halving = (full: number): BlockPlan => ({ kind: 'halving', outputs: wide(full) });
  const csp = (full: number, count: number, changes: Partial<CspPlan> = {}): CspPlan => {
    const hidden = changes.hidden ?? wide(full) / 2;
    const sizes = { outputs: wide(full), hidden, repeats: deep(count), inner: isV8 ? hidden : hidden / 2 };
    return { kind: 'csp', ...sizes, unit: isV8 ? 'bottleneck' : 'nested', residual: true, ...changes };
  };
  const light = scale === 'n' || scale === 's' ? ({ unit: 'bottleneck' } as const) : {};
  const early = (full: number): CspPlan => csp(full, 2, { ...light, hidden: wide(full) / 4 });
  const joining = (full: number): CspPlan =>
    isV8 ? csp(full, 3, { residual: false }) : csp(full, 2, is26 ? {} : light);
  const stages = isV8
    ? [csp(128, 3), csp(256, 6), csp(512, 6), csp(1024, 3)]
    : [early(256), early(512), csp(512, 2), csp(1024, 2)];
  const last = { v8: joining(1024), 11: csp(1024, 2), 26: csp(1024, 1, { unit: 'attention' }) }[version];
  const [outputs, finest, bins] = [wide(1024), wide(256), is26 ? 1 : 16];
  const masks = { prototypes: 32, prototypeWidth: finest, coefficientWidth: Math.max(finest / 4, 32) };
  // At least COCO's 17 points' width: the published rule would leave a few points a branch of 16 channels.
  const poseWidth = Math.max(finest / 4, (is26 ? 5 : 3) * Math.max(points, 17));
  return {
    backbone: [
      halving(64),
      ...stages.flatMap((stage, index) => [halving(128 << index), stage]),
      { kind: 'pooling', outputs, activated: !is26, residual: is26 },
      ...(isV8 ? [] : [{ kind: 'attention', outputs, repeats: deep(2) } as const]),
    ],
    topDown: [joining(512), joining(256)],
    bottomUp: [joining(512), last],
    head: {
      boxWidth: Math.max(finest / 4, 4 * bins, 16),
      classWidth: Math.max(finest, 80),
      separable: !isV8,
      bins,
      oneToOne: is26,
      ...(hasMasks && { masks: { ...masks, fused: is26 } }),
      ...(points > 0 && { pose: { width: poseWidth, scored: true, centred: is26 } }),
    },
  };
}
