import type { ReviewOptions } from '@det/train';
import { withImageProgress } from '../../progress.ts';
import { warn } from '../../terminal.ts';

type PassOptions = Omit<ReviewOptions, 'split' | 'rename'>;

/** Runs a pass over photos with the views that the flags choose, and shows its progress and warnings. */
export const withPass = <Result>(
  { tile, overlap, scales, flip, vote }: PassOptions,
  task: (options: PassOptions) => Promise<Result>,
): Promise<Result> =>
  withImageProgress((onProgress) => task({ tile, overlap, scales, flip, vote, onProgress, onWarning: warn }));
