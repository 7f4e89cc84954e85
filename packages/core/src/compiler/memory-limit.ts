import { totalmem } from 'node:os';
import { memoryQuota } from '@det/native';
import { DetError, type DetErrorOptions } from '../errors/error.ts';
import type { Target } from './target.ts';

/** More than any card has. Under it, the GPU itself refuses what does not fit. */
const gpuLimit = 2 ** 40;

/** Less than Node needs to load det. */
const surelyAvailable = 2 ** 26;

/** The bytes of memory that this process may use: the machine's, or its container's if that is less. */
export const memoryLimit = (): number =>
  Math.min(totalmem(), process.constrainedMemory() || Infinity, memoryQuota());

/** The refusal of work that would need `bytes`. */
export class MemoryError extends DetError {
  constructor(
    message: string,
    readonly bytes: number,
    options?: DetErrorOptions,
  ) {
    super('out-of-memory', message, options);
  }
}

/** The system would grant such an arena, and then kill the process for touching it. */
export function checkMemory(bytes: number, { device }: Target): void {
  // Reading the limit takes a tenth of a small model's compilation.
  if (bytes <= surelyAvailable) return;
  const limit = device === 'cuda' ? gpuLimit : memoryLimit();
  if (bytes <= limit) return;
  const [needed, available] = [bytes, limit].map((value) => (value / 2 ** 30).toFixed(1));
  const shortage = device === 'cuda' ? 'more than a GPU has' : `but there are ${available} GiB`;
  throw new MemoryError(
    `This needs ${needed} GiB of memory, ${shortage}. Use a smaller batch or image size.`,
    bytes,
  );
}
