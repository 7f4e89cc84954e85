import { Option } from 'commander';

export interface ForceFlag {
  force?: boolean;
}

/** The same on every command that writes files of the user's naming. */
export const forceOption = (): Option =>
  new Option('--force', 'also replace files that det did not write, or that have been edited');
