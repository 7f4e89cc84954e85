import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import {
  createDetector,
  type Detector,
  isDarknetCfg,
  isModelName,
  type ModelName,
  withClasses,
} from '@det/models';
import type { Dataset } from '@det/train';
import { type ModelFlags, openModel } from '../open-model.ts';
import { withProgress } from '../progress.ts';
import { note } from '../terminal.ts';

/** The flags that choose a model to train. */
export interface TrainedModelFlags extends ModelFlags {
  tree?: string;
  config?: Record<string, unknown>;
  seed?: number;
}

const defaultModel: ModelName = 'faster-rcnn-resnet18-fpn';
const namesShown = 10;

function newModel(name: string, { classes, splits }: Dataset, flags: TrainedModelFlags): Promise<Detector> {
  const { names, tree, weights, size, seed, config, device, precision, threads } = flags;
  if (names && !tree) throw new Error("A new model takes the data set's class names. Leave out --names.");
  return withProgress((progress) =>
    createDetector(name, {
      ...{
        classes,
        samples: splits.train,
        tree,
        names,
        weights,
        size,
        seed,
        config,
        device,
        precision,
        threads,
      },
      onDownload: ({ name, received, total }) =>
        progress.show(received / total, `downloading ${name}, ${Math.round(total / 1e6)} MB`),
    }),
  );
}

/** A checkpoint fixes its architecture, so --config may only repeat what it holds. */
async function storedModel(flags: TrainedModelFlags): Promise<Detector> {
  const model = await openModel(flags);
  const stored = model.description.config;
  for (const [key, value] of Object.entries(flags.config ?? {})) {
    if (isDeepStrictEqual(value, stored[key])) continue;
    throw new Error(
      `${flags.model} has ${key} ${JSON.stringify(stored[key]) ?? 'unset'}, which --config cannot change. Leave it out.`,
    );
  }
  return model;
}

/** The command that started a run also resumes it, so the flags for its first weights are passed over. */
export async function resumedModel(flags: TrainedModelFlags & { out: string }): Promise<Detector> {
  const last = join(flags.out, 'last.safetensors');
  if (!existsSync(last))
    throw new Error(`There is no run to resume: ${last} does not exist. Leave out --resume.`);
  const model = await storedModel({ ...flags, model: last, weights: undefined, names: undefined });
  if (flags.model && isModelName(flags.model) && flags.model !== model.name) {
    throw new Error(`The run in ${flags.out} trains ${model.name}, not ${flags.model}. Leave out --model.`);
  }
  return model;
}

/** A checkpoint, with the data set's classes in the place of its own. */
async function fineTunedModel(flags: TrainedModelFlags, { classes }: Dataset): Promise<Detector> {
  const stored = await storedModel(flags);
  if (isDeepStrictEqual(stored.classes, classes)) return stored;
  const model = await withClasses(stored, classes, { seed: flags.seed });
  const [before, after] = [new Set(stored.classes), new Set(model.classes)];
  const changes = Object.entries({
    kept: model.classes.filter((name) => before.has(name)),
    new: model.classes.filter((name) => !before.has(name)),
    dropped: stored.classes.filter((name) => !after.has(name)),
  }).filter(([, names]) => names.length > 0);
  const list = (names: string[]): string =>
    names.slice(0, namesShown).join(', ') +
    (names.length > namesShown ? ` and ${names.length - namesShown} more` : '');
  note(`Classes ${changes.map(([change, names]) => `${change}: ${list(names)}`).join('; ')}`);
  return model;
}

export function startingModel(flags: TrainedModelFlags, dataset: Dataset): Promise<Detector> {
  const { model = defaultModel } = flags;
  if (isModelName(model) || isDarknetCfg(model)) return newModel(model, dataset, flags);
  if (flags.tree) throw new Error(`${model} holds its own classes. Leave out --tree.`);
  return fineTunedModel(flags, dataset);
}
