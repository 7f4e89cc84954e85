import { existsSync } from 'node:fs';
import type { EngineOptions } from '@det/core';
import { type Detector, type DownloadProgress, loadDetector } from '@det/models';
import { isKnownName } from '@det/models/internal';
import { defaultModels } from './default-models.ts';
import { withProgress } from './progress.ts';

/** The flags that every command with a model has. */
export interface ModelFlags extends EngineOptions {
  model?: string;
  weights?: string;
  names?: string;
  size?: number;
  config?: Record<string, unknown>;
}

/** Runs `task`, and shows the downloads that it reports. */
export const withDownloads = <Result>(
  task: (onDownload: (progress: DownloadProgress) => void) => Promise<Result>,
): Promise<Result> =>
  withProgress((progress) =>
    task(({ name, received, total }) =>
      progress.show(received / total, `downloading ${name}, ${Math.ceil(total / 1e6)} MB`),
    ),
  );

export async function openModel(flags: ModelFlags): Promise<Detector> {
  const { model, weights, names, size, config, device, precision, threads } = flags;
  if (!model)
    throw new Error('Name a detector with --model, such as the best.safetensors that `det train` writes.');
  if (!isKnownName(model) && !existsSync(model)) {
    const name = model.replace(/\.pt$/, '');
    const remedy = isKnownName(name) ? `The model's name is ${name}.` : '`det models` lists the names.';
    throw new Error(`--model ${model} is neither a file nor a model's name. ${remedy}`);
  }
  return withDownloads((onDownload) =>
    loadDetector(model, { weights, names, size, config, device, precision, threads, onDownload }),
  );
}

/** Weights or names alone are meant for some model of the user's, which the default must not stand in for. */
export function openModelOrDefault(flags: ModelFlags): Promise<Detector> {
  const isOwn = flags.model ?? flags.weights ?? flags.names;
  return openModel(isOwn === undefined ? { ...flags, model: defaultModels.detect } : flags);
}
