import {
  describePretrained,
  findPretrained,
  type PretrainedInfo,
  type PretrainedModel,
  pretrainedModels,
} from '../import/published.ts';
import type { Architecture } from '../network/network.ts';
import { type BackboneName, backboneNames } from '../parts/backbones/backbones.ts';
import { centerNetVariants } from './centernet/variants.ts';
import { classifierVariants } from './classifier/classifier.ts';
import { detrVariants } from './detr/variants.ts';
import { dpmVariants } from './dpm/variants.ts';
import { fasterRcnnVariants } from './faster-rcnn/variants.ts';
import { fcosVariants } from './fcos/variants.ts';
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
  ...overFeatVariants,
  ...retinaNetVariants,
  ...fcosVariants,
  ...centerNetVariants,
  ...ssdVariants,
  ...yoloVariants,
  ...detrVariants,
  ...rtDetrVariants,
  ...violaJonesVariants,
  ...dpmVariants,
  ...classifierVariants,
};

type Variants = typeof variants;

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
export interface Preset extends Pick<Variant, 'family' | 'size' | 'torchvision' | 'transformers'> {
  name: string;
  architecture: Architecture<never>;
  config: object;
  isListed: boolean;
}

function presetsOf(pattern: string, variant: Omit<Variant, 'config'> & { config?: object }): Preset[] {
  const { listed, ownBackbone, config = {}, ...rest } = variant;
  if (!pattern.includes('*')) return [{ ...rest, name: pattern, config, isListed: true }];
  const on = (backbone: BackboneName, name: string, isListed: boolean): Preset => ({
    ...rest,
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

const presets = Object.entries(variants).flatMap(([pattern, variant]) => presetsOf(pattern, variant));

export const isModelName = (name: string): name is ModelName =>
  presets.some((preset) => preset.name === name);

export function findPreset(name: string): Preset {
  const preset = presets.find((candidate) => candidate.name === name);
  if (preset) return preset;
  throw new Error(
    `There is no model named '${name}'. The models are ${Object.keys(variants).join(', ')}, where * is one of ${backboneNames.join(', ')}.`,
  );
}

export interface ModelInfo {
  name: string;
  family: string;
  /** Whether the name alone loads a detector that is ready to detect. */
  pretrained: boolean;
  /** If so, where its weights come from. */
  weights?: PretrainedInfo;
}

/** The usual forms of each family, which also take any other backbone, and then the networks of published cfgs. */
export function listModels(): ModelInfo[] {
  const cfgs = Object.entries<PretrainedModel>(pretrainedModels).flatMap(([name, { darknet }]) =>
    darknet && !isModelName(name) ? { name, family: darknet.family } : [],
  );
  return [...presets.filter(({ isListed }) => isListed), ...cfgs].map(({ name, family }) => {
    const model = findPretrained(name);
    return { name, family, pretrained: Boolean(model), ...(model && { weights: describePretrained(model) }) };
  });
}
