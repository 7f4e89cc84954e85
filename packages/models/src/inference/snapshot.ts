import { types } from 'node:util';
import type { Pixels } from '@det/core';
import type { PictureInput } from './picture-input.ts';

/** Pixels that their owner will not change while `detect` has them, so that it need not copy them. */
export const lentImages = new WeakSet<object>();

const copies = new WeakSet<object>();
/** Fresh memory costs a page fault for each 4 KiB, which on a GPU is a large part of a detection. */
let spare: WeakRef<Uint8Array> | undefined;

function copyOf({ width, height, data }: Pixels): Pixels {
  const reused = types.isUint8Array(data) ? spare?.deref() : undefined;
  if (reused?.length !== data.length) return { width, height, data: Uint8Array.prototype.slice.call(data) };
  spare = undefined;
  reused.set(data);
  return { width, height, data: reused };
}

/** A private copy of an image, as the caller may reuse its memory at once. `loadImage` rejects what is no image. */
export function snapshot(input: PictureInput): PictureInput {
  if (types.isUint8Array(input)) return new Uint8Array(input);
  if (types.isAnyArrayBuffer(input)) return input.byteLength > 0 ? input.slice(0) : new Uint8Array();
  if (input instanceof URL) return new URL(input);
  const pixels = input as Pixels;
  if (!types.isTypedArray(pixels?.data) || lentImages.has(pixels)) return input;
  const copy = copyOf(pixels);
  copies.add(copy);
  return copy;
}

/** Lets the next snapshot take over the memory of one that nothing reads any more. */
export function recycle(used: PictureInput): void {
  if (copies.delete(used as object)) spare = new WeakRef((used as Pixels).data);
}
