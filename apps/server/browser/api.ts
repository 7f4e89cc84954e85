import type { DetectAnswer, ErrorAnswer, ModelAnswer } from '../dist/schemas.js';

export const addressOf = (path: string): URL => new URL(`../${path}`, import.meta.url);

/** How often a request is repeated while the server is busy. */
const retries = 5;

async function call<Answer>(path: string, request: RequestInit = {}, attempt = 0): Promise<Answer> {
  const response = await fetch(addressOf(path), request).catch(() => {
    throw new Error('The server does not answer. Check that it is still running.');
  });
  if (response.ok) return response.json();
  // A proxy's error is not JSON.
  const answer: Partial<ErrorAnswer> = await response.json().catch(() => ({}));
  if (response.status === 503 && attempt < retries) {
    const seconds = Number(response.headers.get('retry-after')) || 1;
    await new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
    return call(path, request, attempt + 1);
  }
  // The server's remedy for these is meant for programmers.
  if (answer.error?.code === 'not-an-image' || answer.error?.code === 'bad-request') {
    throw new Error('It is not a photo that det can read. Choose a JPEG, PNG, WebP, TIFF, AVIF, GIF or BMP.');
  }
  throw new Error(answer.error?.message ?? `The server answered ${response.status} ${response.statusText}.`);
}

export const fetchModel = (): Promise<ModelAnswer> => call('model');

export const detect = (
  body: Blob,
  threshold: number,
  preview: boolean,
  signal: AbortSignal,
): Promise<DetectAnswer> =>
  call(`detect?threshold=${threshold}&preview=${preview}`, { method: 'POST', body, signal });
