import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { basename } from 'node:path';
import { DetError } from '@det/core';
import { writeFileAtomically } from '@det/core/internal';
import { type Address, receive } from './receive.ts';
import {
  addressesOf,
  cachePathOf,
  type PublishedFile,
  publishedForm,
  type WeightsSource,
} from './sources.ts';

/** `name` is the repository's or the file's; `received` and `total` are in bytes. */
export interface DownloadProgress {
  name: string;
  received: number;
  total: number;
}

export interface FetchWeightsOptions {
  /** Called as bytes arrive. Never called for a file that is cached, or that another call is fetching. */
  onProgress?: (progress: DownloadProgress) => void;
  /** Another way to go on, which the message of a failure offers. */
  otherwise?: string;
}

/** Passes `chunks` on, and throws before finishing unless they are the file's bytes. */
async function* verified(
  chunks: AsyncIterable<Uint8Array>,
  { sha256 = '', bytes, isRounded }: PublishedFile,
): AsyncGenerator<Uint8Array> {
  const slack = isRounded ? Math.ceil(bytes / 100) : 0;
  const hash = createHash('sha256');
  let received = 0;
  for await (const chunk of chunks) {
    received += chunk.length;
    if (received > bytes + slack) throw new Error(`it is larger than the expected ${bytes} bytes`);
    hash.update(chunk);
    yield chunk;
  }
  if (received < bytes - slack) throw new Error(`it was cut short at ${received} of ${bytes} bytes`);
  if (!hash.digest('hex').startsWith(sha256))
    throw new Error(`its SHA-256 checksum does not match ${sha256}`);
}

/** Whether the file at `path` is this one. One that is missing or unreadable is not. */
export async function isCopyOf(path: string, source: WeightsSource): Promise<boolean> {
  try {
    for await (const _ of verified(
      createReadStream(path, { highWaterMark: 2 ** 20 }),
      publishedForm(source),
    ));
    return true;
  } catch {
    return false;
  }
}

const offlineVariable = (): string | undefined =>
  ['DET_OFFLINE', 'HF_HUB_OFFLINE'].find((name) => /^(1|true|yes|on)$/i.test(process.env[name] ?? ''));

/** fetch keeps the useful part, such as ENOTFOUND, in nested errors. */
const reasonOf = ({ message, code, cause }: NodeJS.ErrnoException): string =>
  (cause instanceof Error && reasonOf(cause)) || message || code || '';

/** What went wrong at an address, as opposed to on the disk. */
class AddressFailure extends Error {}

async function* download(source: WeightsSource, address: Address, { onProgress }: FetchWeightsOptions) {
  const file = publishedForm(source);
  const name = 'url' in source ? basename(source.url) : source.repository;
  const offline = offlineVariable();
  let received = 0;
  try {
    if (offline) throw new Error(`${offline} is set, and the cache has no sound copy`);
    for await (const chunk of verified(receive(address), file)) {
      yield chunk;
      received += chunk.length;
      onProgress?.({ name, received, total: Math.max(file.bytes, received) });
    }
    if (received < file.bytes) onProgress?.({ name, received, total: received });
  } catch (cause) {
    throw new AddressFailure(`Cannot download ${address.url}: ${reasonOf(cause as Error)}.`, { cause });
  }
}

async function ensureCached(
  path: string,
  source: WeightsSource,
  options: FetchWeightsOptions,
): Promise<string> {
  if (await isCopyOf(path, source)) return path;
  const failures: AddressFailure[] = [];
  for (const address of addressesOf(source)) {
    try {
      await writeFileAtomically(path, download(source, address, options));
      return path;
    } catch (error) {
      if (!(error instanceof AddressFailure)) throw error;
      failures.push(error);
    }
  }
  const remedy = `${offlineVariable() ? 'Unset it' : 'Try again'}, or fetch the file elsewhere and save it as ${path}.`;
  const sentences = [...failures.map(({ message }) => message), remedy, options.otherwise ?? []].flat();
  throw new DetError('download-failed', sentences.join(' '), { cause: failures[0].cause });
}

const inFlight = new Map<string, Promise<string>>();

/**
 * The path of a verified local copy of `source`, downloaded if the cache lacks it or holds a damaged one.
 * Calls in one thread share a download; separate processes each finish theirs with an atomic rename.
 * docs/reference/environment.md lists the environment's variables that steer it.
 */
export function fetchWeights(source: WeightsSource, options: FetchWeightsOptions = {}): Promise<string> {
  const path = cachePathOf(source);
  const pending =
    inFlight.get(path) ?? ensureCached(path, source, options).finally(() => inFlight.delete(path));
  inFlight.set(path, pending);
  return pending;
}
