// A call into libvips costs as much as reading the headers of twenty files, which decides how long a large data set
// takes to load. So plain JPEG and PNG headers are read here, and whatever is unusual is left to libvips.
// image-size, image-meta and probe-image-size are as fast, but cannot tell when to leave a file to libvips: they miss
// a PNG's orientation and bit depth, and give other sizes than libvips for some JPEGs with a damaged header.
import type { ImageSize } from './load.ts';
import { maxImagePixels } from './load-failure.ts';
import { bytesReader, peekAtFile, type Reader } from './reader.ts';
import { isQuarterTurn, TiffDirectory, tiffTypes } from './tiff-directory.ts';

/** `width` and `height` are the upright image's. */
export interface Header extends ImageSize {
  format: 'jpeg' | 'png';
  /** Whether a PNG has 16 bits. */
  isDeep?: true;
  /** An animated PNG's frames. */
  pages?: number;
}

const jpeg = { start: 0xffd8, scan: 0xffda, exif: 0xffe1, firstFrame: 0xffc0, lastFrame: 0xffc2 };
/** Huffman and quantisation tables, the restart interval, comments and the applications' segments. */
const isSkipped = (marker: number): boolean =>
  [0xffc4, 0xffdb, 0xffdd, 0xfffe].includes(marker) || (marker >= 0xffe0 && marker <= 0xffef);

const pngStart = Buffer.from('89504e470d0a1a0a0000000d49484452', 'hex');
const endings = { jpeg: Buffer.from('ffd9', 'hex'), png: Buffer.from('0000000049454e44ae426082', 'hex') };

/** Whether the TIFF structure in an EXIF segment turns the image by 90°. */
function isTurned(exif: Buffer): boolean | undefined {
  const tiff = TiffDirectory.first(bytesReader(exif));
  const entry = tiff?.entry('orientation');
  if (!tiff || (entry && (entry.type !== tiffTypes.short || entry.count !== 1))) return undefined;
  return isQuarterTurn(tiff.value('orientation'));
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
  const start = read(0, 25);
  if (!start.subarray(0, pngStart.length).equals(pngStart)) return undefined;
  const header: Header = { format: 'png', width: start.readUInt32BE(16), height: start.readUInt32BE(20) };
  if (start[24] === 16) header.isDeep = true;
  for (let offset = 8; ; ) {
    const chunk = read(offset, 12);
    const type = chunk.toString('latin1', 4, 8);
    if (type === 'IDAT') return header;
    if (type === 'acTL') header.pages = chunk.readUInt32BE(8);
    // These may hold an orientation.
    if (!/^[a-z]{4}$/i.test(type) || type === 'eXIf' || type === 'zTXt') return undefined;
    offset += 12 + chunk.readUInt32BE(0);
  }
}

/** The header of a plain JPEG or PNG. */
export function parseHeader(read: Reader): Header | undefined {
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
export const headerOfBytes = (bytes: Uint8Array): Header | undefined => parseHeader(bytesReader(bytes));

/**
 * The header of a file, if it is a plain JPEG or PNG. With `whole`, the file must also end with its format's
 * closing mark, which one that was cut short does not. Nothing is thrown: libvips explains every failure.
 */
export function headerOfFile(path: string, { whole = false } = {}): Header | undefined {
  return peekAtFile(path, (read, sizeOf) => {
    const header = parseHeader(read);
    if (!header || !whole) return header;
    const ending = endings[header.format];
    return read(sizeOf() - ending.length, ending.length).equals(ending) ? header : undefined;
  });
}
