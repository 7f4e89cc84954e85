/** What went wrong, for a program to act on. docs/troubleshooting.md lists each. A message may change, but a code stays. */
export type ErrorCode =
  | 'bad-option'
  | 'missing-file'
  | 'bad-file'
  | 'cannot-write'
  | 'bad-image'
  | 'bad-dataset'
  | 'download-failed'
  | 'unavailable'
  | 'unsupported'
  | 'out-of-memory'
  | 'diverged'
  | 'inaccurate'
  | 'rank-failed'
  | 'stopped';

export interface DetErrorOptions extends ErrorOptions {
  /** The option that is at fault, such as 'threshold'. */
  option?: string;
}

/** A failure that the caller can put right. Its message names the cause and the remedy. */
export class DetError extends Error {
  /** The option that is wrong, or that would help, such as `threshold` or `augmentation.flip`. */
  declare readonly option?: string;

  constructor(
    readonly code: ErrorCode,
    message: string,
    options: DetErrorOptions = {},
  ) {
    super(message, options);
    if (options.option) this.option = options.option;
  }
}
