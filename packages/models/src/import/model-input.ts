// The forms in which a caller may hold a model's file.
import { writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { types } from 'node:util';
import { DetError } from '@det/core';
import { readFailure, withStagingFolder } from '@det/core/internal';
import { isUrl, pathOfUrl } from '../inference/picture-input.ts';
import { checkPath } from '../network/path-schema.ts';

/** A model's name, or its file as a path, a file URL or bytes. */
export type ModelInput = string | URL | Uint8Array | ArrayBuffer | Blob;

/** Importers know some formats by their extension. A cascade's class is named after its file. */
function nameFor(bytes: Uint8Array): string {
  const start = Buffer.from(bytes.subarray(0, 4096)).toString('latin1');
  if (start.startsWith('PK\x03\x04')) return 'model.pt';
  return /^(\xef\xbb\xbf)?\s*<\?xml/.test(start) ? 'object.xml' : 'model.safetensors';
}

/** Every importer reads files, so bytes lie in a private folder for as long as `load` takes. */
function withFileOf<Result>(bytes: Uint8Array, load: (path: string) => Promise<Result>): Promise<Result> {
  return withStagingFolder(tmpdir(), async (folder) => {
    const path = join(folder, nameFor(bytes));
    await writeFile(path, bytes);
    return load(path).catch((error) => {
      if (!(error instanceof DetError)) throw error;
      const message = error.message
        .replaceAll(`weights ${path}`, path)
        .replaceAll(path, `the model of ${bytes.length} bytes`)
        .replace('Check the path.', 'Check where its bytes came from.');
      throw new DetError(error.code, message, { option: error.option, cause: error });
    });
  });
}

/** Runs `load` on the model's name or on the path of its file. Bytes are borrowed until that settles. */
export async function withModelPath<Result>(
  model: ModelInput,
  load: (nameOrPath: string) => Promise<Result>,
): Promise<Result> {
  if (model instanceof Blob) return withModelPath(await model.arrayBuffer(), load);
  if (types.isAnyArrayBuffer(model)) return withFileOf(new Uint8Array(model), load);
  if (types.isUint8Array(model)) return withFileOf(model, load);
  let path: string;
  try {
    path = isUrl(model) ? pathOfUrl(String(model)) : (model as string);
  } catch (cause) {
    throw readFailure('the model', cause);
  }
  checkPath(path, 'loadDetector');
  return load(path);
}
