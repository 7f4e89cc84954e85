import { closeSync, openSync, readSync, statSync } from 'node:fs';
import { DetError } from '@det/core';
import type { Importer, ModelFiles } from '../importer.ts';
import { publishedModels } from './published.ts';

/** The first bytes of a plain file, as text. Any other path gives none. */
function startOf(path: string): string {
  const start = Buffer.alloc(4096);
  try {
    if (!statSync(path).isFile()) return '';
    const file = openSync(path, 'r');
    try {
      readSync(file, start);
    } finally {
      closeSync(file);
    }
  } catch {
    // The checkpoints' reader reports why it cannot be read.
  }
  return start.toString('latin1');
}

/** A checkpoint of det's may have any name, so a file must begin as PyTorch's zips do. */
const isZip = (path: string): boolean => startOf(path).startsWith('PK\x03\x04');

/** Tells a whole model from a `state_dict`, which is rightly given as `weights`. */
const namesModelClass = (path: string): boolean =>
  isZip(path) && startOf(path).includes('ultralytics.nn.tasks');

function refuseAsWeights(path: string): never {
  throw new DetError('bad-option', `${path} describes its own network. Pass it as the model, alone.`, {
    option: 'weights',
  });
}

const load: ModelFiles['load'] = async (path, options) =>
  (await import('./load.ts')).fromUltralytics(path, options);

export const ultralyticsImporter: Importer = {
  modelFiles: { matches: (path) => (/\.pt$/i.test(path) ? isZip(path) : namesModelClass(path)), load },
  published: { models: publishedModels, load: (_, options) => load(options.weights, options) },
  startingWeights: { matches: namesModelClass, load: async ({ weights }) => refuseAsWeights(weights) },
  checkRoles(_, weights) {
    if (namesModelClass(weights)) refuseAsWeights(weights);
  },
};
