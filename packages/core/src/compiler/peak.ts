import type { Tensor } from '../graph/tensor.ts';
import { Variable } from '../graph/variable.ts';
import { conv2d } from '../ops/convolution.ts';
import { compile } from './compile.ts';
import type { Timing } from './program.ts';
import { type EngineOptions, resolveTarget } from './target.ts';

/** The best rates that the engine reaches on a machine. */
export interface Peak {
  /** In a large matrix product. */
  operationsPerSecond: number;
  /** Read and written together, in a pass over an array that is too large for most caches. */
  bytesPerSecond: number;
}

const trials = 5;
const depth = 1024;
const streamedValues = 2 ** 25;

/** Measures the peak of a device, at a precision and with a number of threads. It takes under a second. */
export async function measurePeak(options: EngineOptions = {}): Promise<Peak> {
  const { device, threads } = resolveTarget(options);
  const rows = device === 'cuda' ? 2 ** 16 : 864 * threads;
  const filter = new Variable([depth, 1, 1, depth], { deviation: 0.03 });
  const run = compile(({ one }: { one: Tensor }) => {
    const stream = one.broadcastTo([streamedValues]).add(1);
    return {
      product: conv2d(one.broadcastTo([1, 1, rows, depth]), filter).sum(),
      // The first sum puts the array in memory, and the next step reads and writes it.
      stream: stream.add(stream.sum()).max(),
    };
  }, options);
  const peak = { operationsPerSecond: 0, bytesPerSecond: 0 };
  for (let trial = 0; trial < trials; trial++) {
    for (const call of await run.profile({ one: { shape: [1], data: Float32Array.of(1) } })) {
      const perSecond = 1000 / call.milliseconds;
      if (call.kernel === 'convolution') {
        peak.operationsPerSecond = Math.max(peak.operationsPerSecond, call.operations * perSecond);
      } else if (call.bytes >= 4 * streamedValues) {
        peak.bytesPerSecond = Math.max(peak.bytesPerSecond, call.bytes * perSecond);
      }
    }
  }
  return peak;
}

/**
 * The time that a call's arithmetic or its memory traffic would take at the peak, whichever is longer, over the time
 * that it took. It exceeds 1 where Winograd's algorithm saves products, or the operands are in a cache.
 */
export const shareOfPeak = (
  { operations, bytes, milliseconds }: Omit<Timing, 'kernel' | 'shapes'>,
  peak: Peak,
): number =>
  (1000 * Math.max(operations / peak.operationsPerSecond, bytes / peak.bytesPerSecond)) / milliseconds;
