// A call into libvips costs as much as reading the headers of twenty files, which decides how long a large data set
// takes to load. So plain JPEG and PNG headers are read here, and whatever is unusual is left to libvips.
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import type { ImageSize } from './load.ts';
import { maxImagePixels } from './load-failure.ts';

/** `width` and `height` are the upright image's. */
export interface Header extends ImageSize {
  format: 'jpeg' | 'png';
}

/** Up to `length` bytes from `offset`. They last until the next call. */
type Reader = (offset: number, length: number) => Buffer;

const jpeg = { start: 0xffd8, scan: 0xffda, exif: 0xffe1, firstFrame: 0xffc0, lastFrame: 0xffc2 };
/** Huffman and quantisation tables, the restart interval, comments and the applications' segments. */
const isSkipped = (marker: number): boolean =>
  [0xffc4, 0xffdb, 0xffdd, 0xfffe].includes(marker) || (marker >= 0xffe0 && marker <= 0xffef);
const orientationTag = 0x112;
const shortType = 3;

const pngStart = Buffer.from('89504e470d0a1a0a0000000d49484452', 'hex');
const endings = { jpeg: Buffer.from('ffd9', 'hex'), png: Buffer.from('0000000049454e44ae426082', 'hex') };

/** Whether the TIFF structure in an EXIF segment turns the image by 90°. */
function isTurned(tiff: Buffer): boolean | undefined {
  const order = tiff.toString('latin1', 0, 4);
  if (order !== 'II*\0' && order !== 'MM\0*') return undefined;
  const read = (at: number, bytes: number) =>
    order[0] === 'I' ? tiff.readUIntLE(at, bytes) : tiff.readUIntBE(at, bytes);
  const directory = read(4, 4);
  for (let index = 0; index < read(directory, 2); index++) {
    const entry = directory + 2 + 12 * index;
    if (read(entry, 2) !== orientationTag) continue;
    if (read(entry + 2, 2) !== shortType || read(entry + 4, 4) !== 1) return undefined;
    return [5, 6, 7, 8].includes(read(entry + 8, 2));
  }
  return false;
}

function jpegHeader(read: Reader): Header | undefined {
  let size: ImageSize | undefined;
  let turned: boolean | undefined;
  for (let offset = 2; ; ) {
    const start = read(offset, 10);
    const [marker, length] = [start.readUInt16BE(0), start.readUInt16BE(2)];
    if (marker === jpeg.scan) break;
    if (marker >= jpeg.firstFrame && marker <= jpeg.lastFrame) {
      if (size || start[4] !== 8) return undefined;
      size = { height: start.readUInt16BE(5), width: start.readUInt16BE(7) };
    } else if (marker === jpeg.exif && start.toString('latin1', 4, 8) === 'Exif') {
      if (turned !== undefined || start.readUInt16BE(8) !== 0) return undefined;
      turned = isTurned(read(offset + 10, length - 8));
      if (turned === undefined) return undefined;
    } else if (!isSkipped(marker)) return undefined;
    offset += 2 + length;
  }
  return size && { format: 'jpeg', ...(turned ? { width: size.height, height: size.width } : size) };
}

function pngHeader(read: Reader): Header | undefined {
  const start = read(0, 24);
  if (!start.subarray(0, pngStart.length).equals(pngStart)) return undefined;
  const [width, height] = [start.readUInt32BE(16), start.readUInt32BE(20)];
  for (let offset = 8; ; ) {
    const chunk = read(offset, 8);
    const type = chunk.toString('latin1', 4);
    if (type === 'IDAT') return { format: 'png', width, height };
    // These may hold an orientation.
    if (!/^[a-z]{4}$/i.test(type) || type === 'eXIf' || type === 'zTXt') return undefined;
    offset += 12 + chunk.readUInt32BE(0);
  }
}

function parseHeader(read: Reader): Header | undefined {
  try {
    const header = read(0, 2).readUInt16BE(0) === jpeg.start ? jpegHeader(read) : pngHeader(read);
    const pixels = header ? header.width * header.height : 0;
    return pixels > 0 && pixels <= maxImagePixels ? header : undefined;
  } catch {
    // The header points past the end of the file.
    return undefined;
  }
}

/** The header of an encoded image, if it is a plain JPEG or PNG. */
export function headerOfBytes({ buffer, byteOffset, length: size }: Uint8Array): Header | undefined {
  const bytes = Buffer.from(buffer, byteOffset, size);
  return parseHeader((offset, length) => bytes.subarray(offset, offset + length));
}

/** Holds a JPEG's longest segment. */
const window = Buffer.alloc(2 ** 16);
const leastRead = 4096;

function fileReader(descriptor: number): Reader {
  let [start, end] = [0, 0];
  return (offset, length) => {
    if (offset < start || offset + length > end) {
      start = offset;
      end = offset + readSync(descriptor, window, 0, Math.max(length, leastRead), offset);
    }
    return window.subarray(offset - start, Math.min(offset + length, end) - start);
  };
}

/**
 * The header of a file, if it is a plain JPEG or PNG. With `whole`, the file must also end with its format's
 * closing mark, which one that was cut short does not. Nothing is thrown: libvips explains every failure.
 */
export function headerOfFile(path: string, { whole = false } = {}): Header | undefined {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, 'r');
    const read = fileReader(descriptor);
    const header = parseHeader(read);
    if (!header || !whole) return header;
    const ending = endings[header.format];
    return read(fstatSync(descriptor).size - ending.length, ending.length).equals(ending)
      ? header
      : undefined;
  } catch {
    return undefined;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
