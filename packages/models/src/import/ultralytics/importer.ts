import { closeSync, openSync, readSync } from 'node:fs';
import { DetError } from '@det/core';
import type { Importer, ModelFiles } from '../importer.ts';
import { publishedModels } from './published.ts';

/** A checkpoint of det's may have any name, so the file must also begin as PyTorch's zips do. */
function isZippedPt(path: string): boolean {
  if (!/\.pt$/i.test(path)) return false;
  const start = Buffer.alloc(4);
  try {
    const file = openSync(path, 'r');
    try {
      readSync(file, start);
    } finally {
      closeSync(file);
    }
  } catch {
    // The checkpoints' reader reports why it cannot be read.
  }
  return start.toString('latin1') === 'PK\x03\x04';
}

const load: ModelFiles['load'] = async (path, options) =>
  (await import('./load.ts')).fromUltralytics(path, options);

export const ultralyticsImporter: Importer = {
  modelFiles: { matches: isZippedPt, load },
  published: { models: publishedModels, load: (_, options) => load(options.weights, options) },
  checkRoles(model, weights) {
    if (/^yolo(v8|11|26)/.test(model) && isZippedPt(weights))
      throw new DetError('bad-option', `${weights} describes its own network. Pass it as the model, alone.`, {
        option: 'weights',
      });
  },
};
