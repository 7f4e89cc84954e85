import { readFileSync } from 'node:fs';

/** This process's highest resident memory, in MiB. Linux starts `maxRSS` from the parent's, and VmHWM from nothing. */
export const peakMebibytes = () =>
  readFileSync('/proc/self/status', 'utf8').match(/VmHWM:\s*(\d+)/)[1] / 1024;
