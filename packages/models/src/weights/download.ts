import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { resolve } from 'node:path';
import { writeFileAtomically } from '@det/core';
import { cacheRoot } from '../cache-root.ts';

/** One file in a Hugging Face repository, with the checksum (hexadecimal) and size that it must have. */
export interface WeightsSource {
  repository: string;
  revision: string;
  file: string;
  sha256: string;
  bytes: number;
}

/** `name` is the repository; `received` and `total` are in bytes. */
export interface DownloadProgress {
  name: string;
  received: number;
  total: number;
}

export interface FetchWeightsOptions {
  /** Called as bytes arrive. Never called for a file that is cached, or that another call is fetching. */
  onProgress?: (progress: DownloadProgress) => void;
}

/**
 * ImageNet-1k classifiers that timm publishes, all for ImageNet's usual normalisation. The ResNets (recipe A1 of
 * "ResNet strikes back") and the MobileNets are under Apache-2.0. VGG-16 is torchvision's, under BSD-3-Clause.
 */
export const imagenetWeights = {
  resnet18: {
    repository: 'timm/resnet18.a1_in1k',
    revision: '491b427b45c94c7fb0e78b5474cc919aff584bbf',
    file: 'model.safetensors',
    sha256: '80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612',
    bytes: 46_807_446,
  },
  resnet34: {
    repository: 'timm/resnet34.a1_in1k',
    revision: '0e8757122c4c09b15fb9300c0fd09b3fe89e28bf',
    file: 'model.safetensors',
    sha256: '829a220f9529d2b1ffdc8719d3273463001e0daf411eaf1916865d9db62c0ed2',
    bytes: 87_278_522,
  },
  resnet50: {
    repository: 'timm/resnet50.a1_in1k',
    revision: '767268603ca0cb0bfe326fa87277f19c419566ef',
    file: 'model.safetensors',
    sha256: '773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb',
    bytes: 102_469_840,
  },
  vgg16: {
    repository: 'timm/vgg16.tv_in1k',
    revision: 'b8d8aa2dd860af9233c8c67385a8097fd6c35d3f',
    file: 'model.safetensors',
    sha256: '57b026918159a6bf9faf8405c3a551903768e7138989d9c6224a14227203fad8',
    bytes: 553_432_986,
  },
  'mobilenet-v2': {
    repository: 'timm/mobilenetv2_100.ra_in1k',
    revision: '5afa12513b048c79b9147a5d210e9bdc50035481',
    file: 'model.safetensors',
    sha256: '55ea4fb3a96010b933710ebf44fc965b070d5cd054d3f35e44f2d1320b4a714e',
    bytes: 14_184_144,
  },
  'mobilenet-v3': {
    repository: 'timm/mobilenetv3_large_100.ra_in1k',
    revision: '96f46a1c52932f27492dff66c72378eb99b443a7',
    file: 'model.safetensors',
    sha256: 'f425af34cc1cead2b5d6211f789a1f30b94835dc32f9c0fcc5a916e4fd2dde85',
    bytes: 22_058_321,
  },
} as const satisfies Record<string, WeightsSource>;

const defaultStallSeconds = 30;

/** The body of `url`, failing once the server has sent nothing for the stall time. */
async function* receive(url: string): AsyncGenerator<Uint8Array> {
  const seconds = Number(process.env.HF_HUB_DOWNLOAD_TIMEOUT) || defaultStallSeconds;
  const request = new AbortController();
  const stall = setTimeout(
    () => request.abort(new Error(`nothing arrived for ${seconds} s`)),
    seconds * 1000,
  );
  try {
    const response = await fetch(url, { signal: request.signal });
    if (!response.ok) throw new Error(`the server answered HTTP ${response.status}`);
    if (response.headers.get('content-type')?.startsWith('text/html')) {
      throw new Error('the server sent an HTML page, perhaps a proxy or a login screen');
    }
    for await (const chunk of response.body ?? []) {
      stall.refresh();
      yield chunk;
    }
  } finally {
    clearTimeout(stall);
    request.abort();
  }
}

/** The file's bytes. It throws before finishing unless they are the expected ones, so nothing bad is kept. */
async function* verifiedDownload(source: WeightsSource, { onProgress }: FetchWeightsOptions) {
  const { repository, revision, file, sha256, bytes } = source;
  const endpoint = (process.env.HF_ENDPOINT || 'https://huggingface.co').replace(/\/+$/, '');
  const url = `${endpoint}/${repository}/resolve/${revision}/${file}`;
  const hash = createHash('sha256');
  let received = 0;
  try {
    for await (const chunk of receive(url)) {
      received += chunk.length;
      if (received > bytes) throw new Error(`it is larger than the expected ${bytes} bytes`);
      hash.update(chunk);
      yield chunk;
      onProgress?.({ name: repository, received, total: bytes });
    }
    if (received < bytes) throw new Error(`it was cut short at ${received} of ${bytes} bytes`);
    if (hash.digest('hex') !== sha256) throw new Error(`its SHA-256 checksum is not ${sha256}`);
  } catch (cause) {
    // fetch keeps the useful part, such as ENOTFOUND, in a nested error.
    const { message, cause: inner } = cause as Error & { cause?: NodeJS.ErrnoException };
    throw new Error(
      `Cannot download ${url}: ${inner?.message || inner?.code || message}. Try again, fetch it elsewhere and ` +
        'pass the local file with `--weights FILE`, or train from scratch with `--weights none`.',
      { cause },
    );
  }
}

/** Nothing for a file that is missing or unreadable. */
async function checksum(path: string): Promise<string | undefined> {
  const hash = createHash('sha256');
  try {
    for await (const chunk of createReadStream(path, { highWaterMark: 2 ** 20 })) hash.update(chunk);
    return hash.digest('hex');
  } catch {
    return undefined;
  }
}

async function ensureCached(
  path: string,
  source: WeightsSource,
  options: FetchWeightsOptions,
): Promise<string> {
  if ((await checksum(path)) !== source.sha256)
    await writeFileAtomically(path, verifiedDownload(source, options));
  return path;
}

const inFlight = new Map<string, Promise<string>>();

/**
 * The path of a verified local copy of `source`, downloaded if the cache lacks it or holds a damaged one.
 * Calls in one thread share a download; separate processes each finish theirs with an atomic rename.
 *
 * Environment: `DET_CACHE` is the cache folder (default: `det` in the platform's), `HF_ENDPOINT` replaces
 * https://huggingface.co, and `HF_HUB_DOWNLOAD_TIMEOUT` is how many seconds a stall may last (default 30).
 */
export function fetchWeights(source: WeightsSource, options: FetchWeightsOptions = {}): Promise<string> {
  const path = resolve(cacheRoot(), source.repository, source.sha256.slice(0, 16), source.file);
  const pending =
    inFlight.get(path) ?? ensureCached(path, source, options).finally(() => inFlight.delete(path));
  inFlight.set(path, pending);
  return pending;
}
