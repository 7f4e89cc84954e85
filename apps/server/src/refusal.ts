import { imageFormats } from '@det/core/internal';

/** Each error's code, with its status and its meaning in the OpenAPI description. */
export const refusals = {
  'bad-request': [400, 'There is not exactly one image, or an option is wrong.'],
  forbidden: [403, 'The request is from a foreign web page, or is addressed to an unknown name.'],
  'not-found': [404, 'There is no such path.'],
  'wrong-method': [405, 'The path takes another method.'],
  'too-slow': [408, 'The upload stalled, or took too long.'],
  'too-large': [413, 'The body has too many bytes, or the image too many pixels.'],
  'not-an-image': [415, `The upload is not a ${imageFormats} image.`],
  unreadable: [422, 'The image cannot be decoded.'],
  // nginx's status for this. Only the metrics see it.
  'hung-up': [499, 'The client has left.'],
  internal: [500, 'The server failed. Its log has the cause.'],
  unavailable: [
    503,
    'The queue is full, or the server is stopping or stuck. Retry-After says when to try again.',
  ],
} as const;

export type RefusalCode = keyof typeof refusals;

/** An error whose message is meant for the client. */
export class Refusal extends Error {
  constructor(
    readonly code: RefusalCode,
    message: string,
    readonly headers: Record<string, string> = {},
  ) {
    super(message);
  }

  toResponse(): Response {
    const { code, message, headers } = this;
    return jsonResponse({ error: { code, message } }, refusals[code][0], headers);
  }
}

export const unavailable = (message: string): Refusal =>
  new Refusal('unavailable', message, { 'retry-after': '1' });

export const hungUp = (): Refusal => new Refusal('hung-up', 'The connection closed before the answer.');

export const jsonResponse = (value: unknown, status = 200, headers: Record<string, string> = {}): Response =>
  new Response(JSON.stringify(value), {
    status,
    headers: { 'content-type': 'application/json', 'x-content-type-options': 'nosniff', ...headers },
  });
