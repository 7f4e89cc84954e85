import { existsSync } from 'node:fs';
import type { EngineOptions } from '@det/core';
import { type Detector, isModelName, loadDetector } from '@det/models';

/** The flags that every command with a model has. */
export interface ModelFlags extends EngineOptions {
  model?: string;
  weights?: string;
  names?: string;
  size?: number;
}

export async function openModel(flags: ModelFlags): Promise<Detector> {
  const { model, weights, names, size, device, precision, threads } = flags;
  if (!model)
    throw new Error('Name a detector with --model, such as the best.safetensors that `det train` writes.');
  if (!isModelName(model) && !existsSync(model)) {
    throw new Error(`--model ${model} is neither a file nor a model's name. \`det models\` lists the names.`);
  }
  return loadDetector(model, { weights, names, size, device, precision, threads });
}
