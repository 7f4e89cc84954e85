import { DetError } from '../errors/error.ts';
import type { InferenceKernel, ViewName } from '../graph/primitive.ts';
import type { Tensor } from '../graph/tensor.ts';
import { attentionRules } from './attention-rules.ts';
import { layoutRules } from './layout-rules.ts';
import type { Rule } from './lowering.ts';
import { mapRules } from './map-rules.ts';
import { regionRules } from './region-rules.ts';
import { selectionRules } from './selection-rules.ts';
import { lowerStep } from './step-rules.ts';

/** The rule of each view and kernel, by its name. */
export const rules: Readonly<Record<string, Rule | undefined>> = {
  ...layoutRules,
  ...mapRules,
  ...regionRules,
  ...selectionRules,
  ...attentionRules,
} satisfies Record<ViewName | InferenceKernel, Rule>;

export function ruleFor({ primitive: { kind, name } }: Tensor): Rule {
  const rule = kind === 'step' ? lowerStep : rules[name];
  if (rule) return rule;
  throw new DetError(
    'unsupported',
    `ONNX cannot express the operation '${name}'. Keep it out of the network's \`predict\`.`,
  );
}
