import { DetError } from '../errors/error.ts';

/** The refusal of an image. The fault lies with the input, so a service can answer it with a 4xx status. */
export class ImageError extends DetError {
  override readonly name = 'ImageError';

  constructor(
    message: string,
    /** 'too-large' is an image past a limit. 'unreadable' is one that is missing, damaged or no image at all. */
    readonly reason: 'too-large' | 'unreadable',
    options?: ErrorOptions,
  ) {
    super('bad-image', message, options);
  }
}
