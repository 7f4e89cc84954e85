import { describeGpu, resolveTarget } from '@det/core';
import { advice } from '@det/core/wording';
import type { Job } from './job.ts';
import { fingerprints } from './resume.ts';

/** Refuses ranks that would not take the same steps. `options` are all those that decide the steps. */
export async function checkAgreement(job: Job, options: object): Promise<void> {
  const { model, ranks } = job;
  if (ranks.size === 1) return;
  await ranks.agreeOn({ ...options }, 'Start every rank with the same options.');
  await ranks.agreeOn({ 'their data': fingerprints(job) }, 'Give every machine the same images and labels.');
  await ranks.agreeOn({ ...model.description }, 'Start every rank with the same model.');
  // Each rank updates its own copy of the weights, so all must round alike.
  const { device, path } = resolveTarget(model.engine);
  await ranks.agreeOn(
    { device },
    `${advice('check-device', '`describeGpu()`')} says why a machine does not use its GPU.`,
  );
  await (device === 'cuda'
    ? ranks.agreeOn({ 'their GPUs': describeGpu().name }, 'Use cards of one kind.')
    : ranks.agreeOn({ 'their instruction sets': path }, 'Set DET_CPU_PATH to one that all machines run.'));
}
