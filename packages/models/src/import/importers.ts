import { isModelName, type Preset, presets } from '../detectors/catalogue.ts';
import { checkpointImporter } from './checkpoint/importer.ts';
import { darknetImporter } from './darknet/importer.ts';
import type { Importer, PublishedModels, WeightsReader } from './importer.ts';
import { openCvImporter } from './opencv/importer.ts';
import { describePretrained, type PretrainedInfo } from './published.ts';
import { torchvisionImporter } from './torchvision/importer.ts';
import { transformersImporter } from './transformers/importer.ts';
import { ultralyticsImporter } from './ultralytics/importer.ts';

/** The table of importers. The first that matches a file reads it, so checkpoints, which match any file, come last. */
export const importers: readonly Importer[] = [
  torchvisionImporter,
  transformersImporter,
  darknetImporter,
  openCvImporter,
  ultralyticsImporter,
  checkpointImporter,
];

/** The group of published models that has a model of this name. */
export const findPublisher = (name: string): PublishedModels | undefined =>
  importers.find(({ published }) => published && Object.hasOwn(published.models, name))?.published;

/** Whether a name is a built-in architecture's or a published model's, and so is no path. */
export const isKnownName = (name: string): boolean => isModelName(name) || Boolean(findPublisher(name));

export const findReader = (preset: Preset): WeightsReader | undefined =>
  importers.map((importer) => importer.readerFor?.(preset)).find(Boolean);

export const findStartingWeights = (path = ''): Importer['startingWeights'] =>
  importers.find(({ startingWeights }) => startingWeights?.matches(path))?.startingWeights;

export interface ModelInfo {
  name: string;
  family: string;
  /** Whether the name alone loads a detector that is ready to detect. */
  pretrained: boolean;
  /** If so, where its weights come from. */
  weights?: PretrainedInfo;
}

/** The usual forms of each family, which also take any other backbone, and then the other published models. */
export function listModels(): ModelInfo[] {
  const others = importers
    .flatMap(({ published }) => Object.entries(published?.models ?? {}))
    .flatMap(([name, { family = name }]) => (isModelName(name) ? [] : { name, family }));
  return [...presets.filter(({ isListed }) => isListed), ...others].map(({ name, family }) => {
    const model = findPublisher(name)?.models[name];
    return { name, family, pretrained: Boolean(model), ...(model && { weights: describePretrained(model) }) };
  });
}
