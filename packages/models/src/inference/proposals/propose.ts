import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { types } from 'node:util';
import {
  checkImage,
  DetError,
  type ImageInput,
  loadImage,
  type Pixels,
  parseOptions,
  type SelectiveSearchOptions,
  selectiveSearch,
} from '@det/core';
import { cacheRoot, readFailure, selectiveSearchSchema, selectiveSearchVersion } from '@det/core/internal';
import { DiskCache } from './disk-cache.ts';

/** Smaller counts are cut from this many boxes, so that training and detection share an entry. */
const storedCount = 2000;
/** An entry takes 16 KiB, so this holds all of COCO. */
const defaultMegabytes = 2500;

function openCache(): DiskCache | undefined {
  const setting = process.env.DET_PROPOSAL_CACHE_MB || defaultMegabytes;
  const megabytes = Number(setting);
  if (!(megabytes >= 0)) {
    throw new DetError(
      'bad-option',
      `DET_PROPOSAL_CACHE_MB is '${setting}'. Set it to a number of megabytes, or to 0 for no cache.`,
    );
  }
  return megabytes > 0 ? new DiskCache(resolve(cacheRoot(), 'proposals'), megabytes * 1e6) : undefined;
}

/** A private copy, so that the search sees the very content that was hashed. */
async function contentOf(input: ImageInput): Promise<Uint8Array | Pixels> {
  if (typeof input === 'string') {
    return readFile(input).catch((cause) => Promise.reject(readFailure(`image ${input}`, cause)));
  }
  return types.isUint8Array(input) ? new Uint8Array(input) : (await loadImage(input)).pixels;
}

function keyOf(content: Uint8Array | Pixels, { count, pixels }: SelectiveSearchOptions): string {
  const [bytes, width] = 'data' in content ? [content.data, content.width] : [content, 'encoded'];
  const settings = JSON.stringify([selectiveSearchVersion, count, pixels, width]);
  return createHash('sha256').update(settings).update(bytes).digest('hex');
}

let warned = false;

async function store(cache: DiskCache, key: string, boxes: Float32Array): Promise<void> {
  // Corners are whole pixels, and all but the rarest images are under 65,536 a side.
  if (boxes.some((corner) => corner > 0xffff)) return;
  await cache.write(key, new Uint8Array(new Uint16Array(boxes).buffer)).catch(({ message }: Error) => {
    if (!warned) process.emitWarning(`Proposals are not being cached. ${message} DET_CACHE moves the cache.`);
    warned = true;
  });
}

/**
 * `selectiveSearch` through a disk cache that knows an image by its content. The cache is the `proposals` folder
 * in `DET_CACHE`, and drops its least recently used entries beyond `DET_PROPOSAL_CACHE_MB`. One that cannot be
 * written draws a single warning.
 *
 * @returns x1, y1, x2, y2 of up to `count` boxes, best first, in pixels of the upright image.
 */
export async function proposeRegions(
  input: ImageInput,
  options: SelectiveSearchOptions = {},
): Promise<Float32Array> {
  const { count, ...others } = parseOptions(selectiveSearchSchema, options, 'proposeRegions');
  const cache = openCache();
  if (!cache) return selectiveSearch(input, options);
  const settings = { ...others, count: Math.max(count, storedCount) };
  const content = await contentOf(input);
  const key = keyOf(content, settings);
  const stored = await cache.read(key);
  if (stored) return new Float32Array(new Uint16Array(stored.buffer).subarray(0, 4 * count));
  const boxes = await selectiveSearch(content, settings).catch(async (error) => {
    // This error names the file.
    if (typeof input === 'string') await checkImage(input);
    throw error;
  });
  await store(cache, key, boxes);
  return boxes.slice(0, 4 * count);
}
