// `pnpm test:cuda` runs these under emulation. Here they need a GPU.
import { addon } from '@det/native';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { describeGpu } from './gpu.ts';
import { probes } from './self-check/probes.ts';
import { checkGpuAgainstCpu, compileProbe, gpuTargets } from './self-check.ts';

const gpu = describeGpu();
// A process has one plug-in, so the path is not read again.
const kernels = gpu.name ? addon.loadCuda('', 0).kernels : [];

const kernelsOf = (probe, target) =>
  `${compileProbe(probe, target)}`.split('\n').map((line) => line.split(' ')[0]);

beforeEach(({ skip }) => skip(!gpu.name, gpu.reason));

test('the card passes', () => {
  expect(gpu).toEqual({ usable: true, name: gpu.name });
});

test.each(gpuTargets)('every kernel of the plug-in has a probe with precision $precision', (target) => {
  const probed = probes.flatMap((probe) => kernelsOf(probe, target));
  expect(new Set(probed)).toEqual(new Set(kernels));
});

describe('a card is refused if it spoils', () => {
  beforeEach(({ skip }) => skip(gpu.name !== 'CUDA emulation', 'only the emulation can spoil a kernel'));
  afterEach(() => vi.unstubAllEnvs());

  test.each(gpu.name ? kernels : ['any kernel'])('%s', (kernel) => {
    const first = probes.find((probe) =>
      gpuTargets.some((target) => kernelsOf(probe, target).includes(kernel)),
    );
    vi.stubEnv('DET_SPOILT_KERNEL', kernel);
    expect(checkGpuAgainstCpu).toThrow(`The GPU and the CPU disagree on ${first?.name} with`);
  });
});
