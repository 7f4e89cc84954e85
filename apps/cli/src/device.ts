import { describeGpu, resolveTarget } from '@det/core';
import type { Detector } from '@det/models';
import { note } from './terminal.ts';
import { formatCount } from './wording.ts';

/** Says where a detector runs. */
export function announceDevice({ device, engine }: Detector): void {
  const threads = formatCount(resolveTarget(engine).threads, 'thread');
  note(`Device: ${device} (${device === 'cuda' ? describeGpu().name : threads})`);
}
