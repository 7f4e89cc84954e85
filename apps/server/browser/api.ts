import type { DetectAnswer, ErrorAnswer, ModelAnswer } from '../dist/schemas.js';

export type Model = ModelAnswer;
export type Result = Omit<DetectAnswer, 'preview'>;

export const addressOf = (path: string): URL => new URL(`../${path}`, import.meta.url);

export const detectAddress = (threshold: number): URL => addressOf(`detect?threshold=${threshold}`);

/** An answer of the server's own that is not a success. */
export class Refusal extends Error {}

/** How often an upload is repeated while the server is busy. */
const uploadRetries = 5;

async function call<Answer>(address: URL, request: RequestInit, retries = 0): Promise<Answer> {
  const broken = (): never => {
    throw new Error('The connection to the server broke. Try again.');
  };
  const response = await fetch(address, { ...request, cache: 'no-store' }).catch(broken);
  if (response.ok) return response.json().catch(broken);
  // A proxy's error is not JSON.
  const { error }: Partial<ErrorAnswer> = await response.json().catch(() => ({}));
  if (response.status === 503 && retries > 0) {
    const seconds = Number(response.headers.get('retry-after')) || 1;
    await new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
    return call(address, request, retries - 1);
  }
  if (!error?.message) throw new Error(`The server answered ${response.status} ${response.statusText}.`);
  // The server's remedy is meant for programmers.
  const notAnImage = 'It is not a photo that det can read. Choose a JPEG, PNG, WebP, TIFF, AVIF, GIF or BMP.';
  throw new Refusal(error.code === 'not-an-image' ? notAnImage : error.message);
}

export const fetchModel = (signal: AbortSignal): Promise<Model> => call(addressOf('model'), { signal });

export const checkHealth = (signal: AbortSignal): Promise<unknown> => call(addressOf('health'), { signal });

export function detect(
  body: Blob,
  threshold: number,
  preview: boolean,
  signal: AbortSignal,
): Promise<DetectAnswer> {
  const address = detectAddress(threshold);
  if (preview) address.searchParams.set('preview', 'true');
  return call(address, { method: 'POST', body, signal }, uploadRetries);
}
