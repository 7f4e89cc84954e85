import type { FileHandle } from 'node:fs/promises';
import { withFile } from './bytes.ts';
import type { SavedModule } from './pytorch/modules.ts';
import { readSafetensors, readSafetensorsNames, type Safetensors } from './safetensors.ts';

const tarMarkAt = 257;

async function formatOf(file: FileHandle): Promise<'zip' | 'legacy' | 'safetensors'> {
  const { buffer } = await file.read(Buffer.alloc(512), { position: 0 });
  const start = buffer.toString('latin1');
  // A safetensors file begins with a length, whose low bytes may look like any other format's mark.
  if (start.startsWith('\0\0\0\0{', 4)) return 'safetensors';
  if (start.startsWith('PK\x03\x04')) return 'zip';
  if (start.startsWith('\x80')) return 'legacy';
  if (!start.startsWith('ustar', tarMarkAt)) return 'safetensors';
  throw new Error(
    "it is a tar archive. Unpack it or, if it has PyTorch's earliest format, load it there and save it again.",
  );
}

/**
 * The tensors of a safetensors file, or of the `state_dict` in a file that `torch.save` wrote, whatever the file is
 * called. No code in a PyTorch file is run. Its tensors may share memory, and it has no metadata.
 */
export async function readTensors(path: string): Promise<Safetensors> {
  const format = await withFile(path, formatOf);
  if (format === 'safetensors') return readSafetensors(path);
  const { readStateDict } = await import('./pytorch/read.ts');
  return { tensors: await withFile(path, (file) => readStateDict(path, file, format)), metadata: {} };
}

/** The names of the tensors that `readTensors` would give. Their values are not read. */
export async function readTensorNames(path: string): Promise<string[]> {
  const format = await withFile(path, formatOf);
  if (format === 'safetensors') return readSafetensorsNames(path);
  const { readStateNames } = await import('./pytorch/read.ts');
  return withFile(path, (file) => readStateNames(path, file, format));
}

/**
 * The module that `torch.save` pickled whole, in a zip, under the first of `keys` that has one. Its objects are read as
 * records, and no code is run. Without such a module, the result is undefined.
 */
export async function readSavedModule(
  path: string,
  keys: readonly string[],
): Promise<SavedModule | undefined> {
  const { readModule } = await import('./pytorch/modules.ts');
  return withFile(path, async (file) => readModule(path, (await file.stat()).size, keys));
}
