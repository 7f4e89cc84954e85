import { DetError } from '@det/core';
import type { Architecture } from '../network/network.ts';
import { type BackboneName, backboneNames } from '../parts/backbones/backbones.ts';
import { centerNetVariants } from './centernet/variants.ts';
import { classifierVariants } from './classifier/classifier.ts';
import { cspYoloVariants } from './csp-yolo/variants.ts';
import { dFineVariants } from './d-fine/variants.ts';
import { darknet, darknetModel } from './darknet/architecture.ts';
import { detrVariants } from './detr/variants.ts';
import { dpmVariants } from './dpm/variants.ts';
import { fasterRcnnVariants } from './faster-rcnn/variants.ts';
import { fcosVariants } from './fcos/variants.ts';
import { gflVariants } from './gfl/variants.ts';
import { keypointRcnnVariants } from './keypoint-rcnn/variants.ts';
import { maskRcnnVariants } from './mask-rcnn/variants.ts';
import { overFeatVariants } from './overfeat/variants.ts';
import { rFcnVariants } from './r-fcn/variants.ts';
import { rcnnVariants } from './rcnn/variants.ts';
import { retinaNetVariants } from './retinanet/variants.ts';
import { rtDetrVariants } from './rt-detr/variants.ts';
import { ssdVariants } from './ssd/variants.ts';
import type { Variant } from './variant.ts';
import { violaJonesVariants } from './viola-jones/variants.ts';
import { yoloVariants } from './yolo/variants.ts';

/** The table of models. A family joins it with one line. */
const variants = {
  ...rcnnVariants,
  ...fasterRcnnVariants,
  ...rFcnVariants,
  ...maskRcnnVariants,
  ...keypointRcnnVariants,
  ...overFeatVariants,
  ...retinaNetVariants,
  ...fcosVariants,
  ...gflVariants,
  ...centerNetVariants,
  ...ssdVariants,
  ...yoloVariants,
  ...cspYoloVariants,
  ...detrVariants,
  ...rtDetrVariants,
  ...dFineVariants,
  ...violaJonesVariants,
  ...dpmVariants,
  ...classifierVariants,
};

type Variants = typeof variants;

/** A variant's name, with `*` in the place of any backbone. */
export type NamePattern = keyof Variants;

type NamesOf<Pattern extends keyof Variants> = Pattern extends `${infer Before}-*${infer After}`
  ?
      | `${Before}-${BackboneName}${After}`
      | (Variants[Pattern] extends { ownBackbone: string } ? `${Before}${After}` : never)
  : Pattern;

export type ModelName = NamesOf<keyof Variants>;

/** The options of the architecture that a name stands for. */
export type ConfigOf<Name> = {
  [Pattern in keyof Variants]: Name extends NamesOf<Pattern>
    ? Parameters<Variants[Pattern]['architecture']>[1]
    : never;
}[keyof Variants];

/** A variant on one backbone. */
export interface Preset extends Pick<Variant, 'family' | 'size' | 'sizes'> {
  name: string;
  pattern: NamePattern;
  architecture: Architecture<never>;
  config: object;
  isListed: boolean;
}

function presetsOf(pattern: NamePattern, variant: Omit<Variant, 'config'> & { config?: object }): Preset[] {
  const { listed, ownBackbone, config = {}, ...rest } = variant;
  if (!pattern.includes('*')) return [{ ...rest, pattern, name: pattern, config, isListed: true }];
  const on = (backbone: BackboneName, name: string, isListed: boolean): Preset => ({
    ...rest,
    pattern,
    name,
    config: { ...config, backbone },
    isListed,
  });
  return [
    ...(ownBackbone ? [on(ownBackbone, pattern.replace('-*', ''), true)] : []),
    ...backboneNames.map((backbone) =>
      on(backbone, pattern.replace('*', backbone), listed.includes(backbone)),
    ),
  ];
}

export const presets = Object.entries(variants).flatMap(([pattern, variant]) =>
  presetsOf(pattern as NamePattern, variant),
);

/** Whether a name is that of a built-in architecture, such as 'retinanet-resnet18-fpn'. */
export const isModelName = (name: string): name is ModelName =>
  presets.some((preset) => preset.name === name);

export function findPreset(name: string): Preset {
  const preset = presets.find((candidate) => candidate.name === name);
  if (preset) return preset;
  throw unknownModel(name);
}

export function unknownModel(name: string): Error {
  return new DetError(
    'bad-option',
    `There is no model named '${name}'. The models are ${Object.keys(variants).join(', ')}, where * is one of ${backboneNames.join(', ')}.`,
    { option: 'model' },
  );
}

/** The architecture of a checkpoint's `model`, unless that is 'custom'. */
export const findArchitecture = (model: string): Architecture<never> =>
  model === darknetModel ? darknet : findPreset(model).architecture;
