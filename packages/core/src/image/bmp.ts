import { decode } from 'bmp-ts';
import { UnsupportedImage } from './load-failure.ts';
import type { Encoded } from './picture.ts';
import { asBuffer, type Reader } from './reader.ts';
import type { Samples } from './samples.ts';

/** The places of the header's fields. */
const field = {
  dataStart: 10,
  headerBytes: 14,
  width: 18,
  height: 22,
  bits: 28,
  compression: 30,
  dataBytes: 34,
};
/** The length of Windows' first header. Later ones add to it. */
const infoHeaderBytes = 40;
const compressions = { none: 0, runLength: [1, 2], masks: [3, 6] };

function readSamples(file: Buffer): Samples {
  const bits = file.readUInt16LE(field.bits);
  const compression = file.readUInt32LE(field.compression);
  const isRunLength = compressions.runLength.includes(compression);
  if (!isRunLength && compression !== compressions.none && !compressions.masks.includes(compression))
    throw new UnsupportedImage(`a BMP with compression ${compression}`);
  if (isRunLength && file.readUInt32LE(field.dataStart) + file.readUInt32LE(field.dataBytes) > file.length)
    throw new Error('the BMP is cut short');
  // The masks of a later header count only where the compression says so, but bmp-ts always takes them.
  if (bits > 8 && compression === compressions.none) file.writeUInt32LE(infoHeaderBytes, field.headerBytes);
  const { data, width, height } = decode(file, { toRGBA: true, maxResolutionInMP: Infinity });
  // Programs leave an unused fourth byte at 0.
  const hasAlpha =
    compressions.masks.includes(compression) && data.some((value, at) => at % 4 === 3 && value > 0);
  return { data, width, height, bands: 4, colours: 3, alpha: hasAlpha ? 3 : undefined };
}

/** The header of a BMP, or nothing for another format. Without `bytes`, it gives the size alone. */
export function openBmp(read: Reader, bytes?: Uint8Array): Encoded | undefined {
  const header = read(0, field.bits);
  if (header.toString('latin1', 0, 2) !== 'BM') return undefined;
  const headerBytes = header.readUInt32LE(field.headerBytes);
  if ([12, 16, 64].includes(headerBytes)) throw new UnsupportedImage('an OS/2 BMP');
  if (headerBytes < infoHeaderBytes || headerBytes > 124) throw new Error('the BMP has no header');
  return {
    width: header.readInt32LE(field.width),
    // It is negative if the top row comes first.
    height: Math.abs(header.readInt32LE(field.height)),
    samples: bytes && { bytesPerPixel: 4, read: async () => readSamples(asBuffer(bytes)) },
  };
}
