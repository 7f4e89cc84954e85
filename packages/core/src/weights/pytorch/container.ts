import type { Storage } from './objects.ts';

/** A PyTorch file, opened: what was saved, and the way to its storages' bytes. */
export interface Container {
  saved: unknown;
  read(storage: Storage): Promise<ArrayBuffer>;
  close?(): void;
}

export const bigEndian = (): Error =>
  new Error('it was saved on a big-endian machine. Load it in PyTorch on this one, and save it again.');
