import { addon, type TypedArray } from '@det/native';
import { DetError } from '../errors/error.ts';
import { trace } from '../graph/trace.ts';
import { Program } from './program.ts';
import { Draw, type Probe } from './self-check/probe.ts';
import { probes } from './self-check/probes.ts';
import type { Target } from './target.ts';

/** The relative errors that rounding can explain. A wrong index gives about 1. */
const tolerances = { f32: 1e-4, auto: 2e-2 };

const cpu: Target = { device: 'cpu', path: addon.cpuPaths[0], precision: 'f32', threads: 1 };

export const gpuTargets: readonly Target[] = (['f32', 'auto'] as const).map((precision) => ({
  device: 'cuda',
  path: 'cuda',
  precision,
  threads: 1,
}));

export function compileProbe({ build, training = false, half }: Probe, target: Target): Program {
  return Program.once(trace(training, () => build(new Draw())).result, target, { training, half });
}

function agree(actual: TypedArray, expected: TypedArray, tolerance: number): boolean {
  let [distance, norm] = [0, 0];
  expected.forEach((value, at) => {
    distance += (actual[at] - value) ** 2;
    norm += value ** 2;
  });
  return distance <= (expected instanceof Float32Array ? tolerance ** 2 * norm : 0);
}

/** Throws unless the GPU gives the CPU's results. It blocks, since choosing a device is synchronous. */
function compare(probe: Probe): void {
  const expected = compileProbe(probe, cpu).runBlocking();
  for (const target of gpuTargets) {
    const actual = compileProbe(probe, target).runBlocking();
    if (expected.every((values, at) => agree(actual[at], values, tolerances[target.precision]))) continue;
    throw new DetError(
      'unavailable',
      `The GPU and the CPU disagree on ${probe.name} with precision '${target.precision}'. ` +
        'Report this with the name of the card.',
    );
  }
}

export const checkGpuAgainstCpu = (): void => probes.forEach(compare);

/** One probe. A card that has passed before may now be full, or reserved by another process. */
export const checkGpuAnswers = (): void => compare(probes[0]);
