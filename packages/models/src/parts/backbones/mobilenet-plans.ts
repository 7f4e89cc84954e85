import type { Activation } from '@det/core';

/** One block of a MobileNet. */
export interface BlockPlan {
  /** The channels that a 1×1 convolution first widens the map to, if there is one. */
  expanded?: number;
  outputs: number;
  kernel: number;
  stride: number;
  activation: Activation;
  /** What follows the last 1×1 convolution. Only a linear block can have a residual connection. */
  outputActivation: Activation;
  /** Whether it has squeeze-and-excitation. */
  excited?: boolean;
}

export interface MobileNetPlan {
  stem: number;
  /** The blocks, grouped as the published weights number them. */
  stages: BlockPlan[][];
  /** The channels of the closing 1×1 convolution, if there is one. */
  last?: number;
  /** Of the stem and the closing convolution. */
  activation: Activation;
}

const plainBlock = { kernel: 3, activation: 'relu6', outputActivation: 'linear' } as const;

/** The first block of a stage has the stage's stride. */
const stage = (stride: number, blocks: Omit<BlockPlan, 'stride'>[]): BlockPlan[] =>
  blocks.map((block, index) => ({ ...block, stride: index === 0 ? stride : 1 }));

/** Howard et al., 2017, table 1. */
export function planV1(): MobileNetPlan {
  const stages = [1, 2, 2, 6, 2].map((length, index) =>
    stage(
      index === 0 ? 1 : 2,
      Array.from({ length }, () => ({ ...plainBlock, outputs: 64 << index, outputActivation: 'relu6' })),
    ),
  );
  return { stem: 32, stages, activation: 'relu6' };
}

/** Sandler et al., 2018, table 2. Each block but the first widens its input six times. */
export function planV2(): MobileNetPlan {
  const rows = [
    { outputs: 16, length: 1, stride: 1 },
    { outputs: 24, length: 2, stride: 2 },
    { outputs: 32, length: 3, stride: 2 },
    { outputs: 64, length: 4, stride: 2 },
    { outputs: 96, length: 3, stride: 1 },
    { outputs: 160, length: 3, stride: 2 },
    { outputs: 320, length: 1, stride: 1 },
  ];
  const stages = rows.map(({ outputs, length, stride }, row) =>
    stage(
      stride,
      Array.from({ length }, (_, index) => ({
        ...plainBlock,
        expanded: row === 0 ? undefined : 6 * (index === 0 ? rows[row - 1].outputs : outputs),
        outputs,
      })),
    ),
  );
  return { stem: 32, stages, last: 1280, activation: 'relu6' };
}

/** Howard et al., 2019, table 1: the large form. Its reduced tail (section 6.3) halves the channels at stride 32. */
export function planV3(reducedTail = false): MobileNetPlan {
  const tail = reducedTail ? 80 : 160;
  const rows = [
    { expansions: [undefined], outputs: 16, stride: 1, activation: 'relu' },
    { expansions: [64, 72], outputs: 24, stride: 2, activation: 'relu' },
    { expansions: [72, 120, 120], outputs: 40, stride: 2, activation: 'relu', kernel: 5, excited: true },
    { expansions: [240, 200, 184, 184], outputs: 80, stride: 2 },
    { expansions: [480, 672], outputs: 112, stride: 1, excited: true },
    { expansions: [672, 6 * tail, 6 * tail], outputs: tail, stride: 2, kernel: 5, excited: true },
  ] as const;
  const stages = rows.map(({ expansions, stride, ...block }) =>
    stage(
      stride,
      expansions.map((expanded) => ({ ...plainBlock, activation: 'hardSwish', ...block, expanded })),
    ),
  );
  return { stem: 16, stages, last: 6 * tail, activation: 'hardSwish' };
}
