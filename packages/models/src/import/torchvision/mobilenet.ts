import { planV3 } from '../../parts/backbones/mobilenet-plans.ts';
import type { Rule } from '../rename.ts';
import { under } from './layout.ts';

/** Where a detector files MobileNet v3's part at `place` in torchvision's list of them, or one layer of that block. */
export type MobileNetPlaces = (place: number, layer?: number) => string;

const pair = (convolution: string, norm: string, list: string): Rule[] => [
  under(`backbone.body.${convolution}`, `${list}.0`),
  under(`backbone.body.${norm}`, `${list}.1`),
];

const blocks = planV3().stages.flatMap((plans, stage) =>
  plans.map((plan, index) => ({ ...plan, path: `blocks.${stage}.${index}` })),
);

/** The rules from timm's names for MobileNet v3, which the backbone has, to torchvision's. */
export const mobileNetNames = (placeOf: MobileNetPlaces): Rule[] => [
  ...pair('conv_stem', 'bn1', placeOf(0)),
  ...blocks.flatMap(({ path, expanded, excited }, index): Rule[] => {
    const at = (layer: number): string => placeOf(index + 1, layer);
    const own = (convolution: string, norm: number, layer: number): Rule[] =>
      pair(`${path}.${convolution}`, `${path}.bn${norm}`, at(layer));
    if (!expanded) return [...own('conv_dw', 1, 0), ...own('conv_pw', 2, 1)];
    return [
      ...own('conv_pw', 1, 0),
      ...own('conv_dw', 2, 1),
      under(`backbone.body.${path}.se.conv_reduce`, `${at(2)}.fc1`),
      under(`backbone.body.${path}.se.conv_expand`, `${at(2)}.fc2`),
      ...own('conv_pwl', 3, excited ? 3 : 2),
    ];
  }),
  ...pair('blocks.6.0.conv', 'blocks.6.0.bn1', placeOf(blocks.length + 1)),
];
