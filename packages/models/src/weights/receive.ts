// Fetches one address, through a server's passing failures and broken connections.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Response } from 'undici';

/** Where to ask for a file. */
export interface Address {
  url: string;
  /** A bearer token. fetch drops it on a redirect to another origin. */
  token?: string;
}

const defaultStallSeconds = 30;
/** The waits between attempts that bring no new bytes, unless the server names its own. */
const retrySeconds = [0.5, 1, 2, 4];
const longestWaitSeconds = 120;
const brokenConnectionCodes = ['ECONNRESET', 'EPIPE', 'UND_ERR_SOCKET'];

/** An answer that is not the file. */
class Refusal extends Error {
  readonly status: number;
  /** Its `Retry-After`, which is a number of seconds or a date. */
  readonly waitSeconds: number | undefined;

  constructor({ status, headers }: Response) {
    const asked = headers.get('retry-after') ?? '';
    const seconds = /^\d+$/.test(asked) ? Number(asked) : Math.ceil((Date.parse(asked) - Date.now()) / 1000);
    super(`the server answered HTTP ${status}${seconds > 0 ? `, and asks for a wait of ${seconds} s` : ''}`);
    this.status = status;
    this.waitSeconds = Number.isNaN(seconds) ? undefined : Math.max(seconds, 0);
  }
}

/** The place in the file of a response's first byte. A server may ignore `Range`. */
const startOf = ({ status, headers }: Response): number =>
  status === 206 ? Number(/^bytes (\d+)-/.exec(headers.get('content-range') ?? '')?.[1]) : 0;

/** One attempt at the file's bytes after the first `from`. It fails once nothing has arrived for the stall time. */
async function* request({ url, token }: Address, from: number): AsyncGenerator<Uint8Array> {
  // Node's own fetch takes no proxy from the environment. Only a download pays for loading this one.
  const { EnvHttpProxyAgent, fetch } = await import('undici');
  const dispatcher = new EnvHttpProxyAgent({ headersTimeout: 0, bodyTimeout: 0 });
  const seconds = Number(process.env.HF_HUB_DOWNLOAD_TIMEOUT) || defaultStallSeconds;
  const ending = new AbortController();
  const stall = setTimeout(() => ending.abort(new Error(`nothing arrived for ${seconds} s`)), seconds * 1000);
  const headers = {
    ...(token && { authorization: `Bearer ${token}` }),
    ...(from > 0 && { range: `bytes=${from}-` }),
  };
  try {
    const response = await fetch(url, { signal: ending.signal, dispatcher, headers });
    // The last connection broke after the file's last byte.
    if (response.status === 416 && from > 0) return;
    if (!response.ok) throw new Refusal(response);
    if (response.headers.get('content-type')?.startsWith('text/html')) {
      throw new Error('the server sent an HTML page, perhaps a proxy or a login screen');
    }
    let repeated = from - startOf(response);
    if (!(repeated >= 0)) throw new Error('the server sent the wrong part of the file');
    for await (const chunk of response.body ?? []) {
      stall.refresh();
      if (chunk.length > repeated) yield chunk.subarray(repeated);
      repeated = Math.max(repeated - chunk.length, 0);
    }
  } finally {
    clearTimeout(stall);
    ending.abort();
    await dispatcher.destroy();
  }
}

/** Whether another attempt may do better. A host that cannot be reached at all fails at once. */
function isTransient(error: unknown, received: number): boolean {
  if (error instanceof Refusal) return [408, 429].includes(error.status) || error.status >= 500;
  const { code = '' } = ((error as Error).cause ?? {}) as NodeJS.ErrnoException;
  return received > 0 || brokenConnectionCodes.includes(code);
}

/** The bytes at an address, each once and in order. An attempt that brings new ones starts the count of retries anew. */
export async function* receive({ url, token }: Address): AsyncGenerator<Uint8Array> {
  let received = 0;
  let retries = 0;
  for (;;) {
    try {
      for await (const chunk of request({ url, token }, received)) {
        received += chunk.length;
        retries = 0;
        yield chunk;
      }
      return;
    } catch (error) {
      const refusal = error instanceof Refusal ? error : undefined;
      // An expired token must not keep a public file out of reach.
      if (token && refusal?.status === 401) {
        token = undefined;
        continue;
      }
      const seconds = refusal?.waitSeconds ?? retrySeconds[retries];
      if (!isTransient(error, received) || ++retries > retrySeconds.length || seconds > longestWaitSeconds)
        throw error;
      await sleep(1000 * seconds);
    }
  }
}
