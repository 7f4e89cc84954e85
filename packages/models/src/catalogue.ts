import { type BackboneName, backboneNames } from './backbones/backbones.ts';
import { fasterRcnn } from './detectors/faster-rcnn/faster-rcnn.ts';
import { fasterRcnnLayout } from './detectors/faster-rcnn/torchvision.ts';
import { retinaNet } from './detectors/retinanet/retinanet.ts';
import { retinaNetLayout } from './detectors/retinanet/torchvision.ts';
import type { Architecture } from './network.ts';
import type { TorchvisionLayout } from './weights/torchvision.ts';

const families = {
  'faster-rcnn': { architecture: fasterRcnn, torchvision: fasterRcnnLayout },
  retinanet: { architecture: retinaNet, torchvision: retinaNetLayout },
};

type Families = typeof families;

export type ModelName = `${keyof Families}-${BackboneName}-fpn`;

/** The options of the architecture that a name stands for. */
export type ConfigOf<Name> = {
  [Family in keyof Families]: Name extends `${Family}-${string}`
    ? Parameters<Families[Family]['architecture']>[1]
    : never;
}[keyof Families];

export interface Preset {
  name: string;
  family: string;
  architecture: Architecture<object>;
  /** The options that the name fixes. */
  config: { backbone: BackboneName };
  torchvision: TorchvisionLayout;
}

const presets: readonly Preset[] = Object.entries(families).flatMap(([family, entry]) =>
  backboneNames.map((backbone) => ({
    name: `${family}-${backbone}-fpn`,
    family,
    config: { backbone },
    ...entry,
  })),
);

export const isModelName = (name: string): name is ModelName =>
  presets.some((preset) => preset.name === name);

export function findPreset(name: string): Preset {
  const preset = presets.find((candidate) => candidate.name === name);
  if (preset) return preset;
  throw new Error(
    `There is no model named '${name}'. The models are: ${presets.map((known) => known.name).join(', ')}.`,
  );
}

export interface ModelInfo {
  name: string;
  family: string;
  /** Whether the name alone loads a detector that is ready to detect. */
  pretrained: boolean;
}

export const listModels = (): ModelInfo[] =>
  presets.map(({ name, family }) => ({ name, family, pretrained: false }));
