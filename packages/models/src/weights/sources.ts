import { resolve } from 'node:path';
import { cacheRoot } from '@det/core/internal';
import type { Address } from './receive.ts';

/** One file in a Hugging Face repository, at a pinned revision, with the size that it must have. */
export interface HubFile {
  repository: string;
  revision: string;
  file: string;
  /** In hexadecimal, where it is known. */
  sha256?: string;
  bytes: number;
  /** Whether its folder in the cache is named after the revision, though the checksum is known. */
  isCachedByRevision?: boolean;
}

/** A file at its publisher's address. */
export interface PublishedFile {
  url: string;
  /** Other addresses of the same file, for when `url` fails. */
  otherUrls?: string[];
  /** In hexadecimal: all of the checksum, or as much of its start as the publisher gives. Some give none. */
  sha256?: string;
  bytes: number;
  /** Whether the publisher rounds `bytes`, so that only the checksum tells a whole file. */
  isRounded?: boolean;
}

export type WeightsSource = HubFile | PublishedFile;

/** One of torchvision's files, whose name ends with the start of its checksum. */
export const torchvisionFile = (name: string, mebibytes: number): PublishedFile => ({
  url: `https://download.pytorch.org/models/${name}.pth`,
  sha256: name.split('-').at(-1),
  bytes: Math.round(mebibytes * 2 ** 20),
  isRounded: true,
});

const hub = 'https://huggingface.co';

export const publishedForm = (source: WeightsSource): PublishedFile =>
  'url' in source
    ? source
    : {
        url: `${hub}/${source.repository}/resolve/${source.revision}/${source.file}`,
        sha256: source.sha256,
        bytes: source.bytes,
      };

/** `HF_TOKEN`, unless no header could hold it: fetch would quote such a value in its error. */
const hubToken = (): string | undefined => process.env.HF_TOKEN?.trim().match(/^[!-~]+$/)?.[0];

/**
 * Where to ask for a file, in turn: `HF_ENDPOINT` stands in for Hugging Face, and `DET_MIRROR` for any other
 * `https://`. Only the hub gets its token.
 */
export function addressesOf(source: WeightsSource): Address[] {
  const [start, mirror, token] =
    'url' in source ? ['https:/', process.env.DET_MIRROR] : [hub, process.env.HF_ENDPOINT, hubToken()];
  const { url, otherUrls = [] } = publishedForm(source);
  return [url, ...otherUrls].map((own) => ({
    url: mirror ? mirror.replace(/\/+$/, '') + own.slice(start.length) : own,
    token,
  }));
}

export function cachePathOf(source: WeightsSource): string {
  if ('url' in source) {
    const { hostname, pathname } = new URL(source.url);
    return resolve(cacheRoot(), hostname, `.${pathname}`);
  }
  return resolve(
    cacheRoot(),
    source.repository,
    ((!source.isCachedByRevision && source.sha256) || source.revision).slice(0, 16),
    source.file,
  );
}
