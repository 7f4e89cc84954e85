// No tool does this for every container. ffprobe reads the whole file, and still misses a cut in Ogg, WMV and a
// transport stream. MediaInfo misses one in Ogg, WMV and FLV.
import { open } from 'node:fs/promises';
import { isCutTransportStream, transportLayout, transportTailBytes } from './cut-transport-stream.ts';

/** A video file. Past its end, it reads as zeros. */
interface Bytes {
  size: number;
  at(position: number, length: number): Promise<Buffer>;
}

const tailOf = ({ size, at }: Bytes, most: number): Promise<Buffer> =>
  at(Math.max(0, size - most), Math.min(size, most));

/** Whether a series of chunks runs past the end. `lengthOf` gives a chunk's whole length, or 0 where the series stops. */
async function overruns({ size, at }: Bytes, lengthOf: (header: Buffer) => number): Promise<boolean> {
  let end = 0;
  while (end < size) {
    const length = lengthOf(await at(end, 16));
    if (length === 0) break;
    end += length;
  }
  return end > size;
}

/** A long AVI is a series of RIFF chunks. A writer that cannot seek leaves their lengths at the least or the most. */
function riffLength(header: Buffer): number {
  const length = header.readUInt32LE(4);
  return header.toString('latin1', 0, 4) !== 'RIFF' || [0, 2 ** 32 - 1].includes(length) ? 0 : 8 + length;
}

/** Phones append data of their own to an MP4, so only the standard's boxes count. */
function boxLength(header: Buffer): number {
  if (!/^(ftyp|moov|moof|mdat|free|wide|sidx|styp)$/.test(header.toString('latin1', 4, 8))) return 0;
  const length = header.readUInt32BE(0);
  return length === 1 ? Number(header.readBigUInt64BE(8)) : length;
}

/** Each of FLV's tags is followed by its length, which its header of 11 bytes states too. */
async function isCutFlv({ size, at }: Bytes): Promise<boolean> {
  const length = (await at(size - 4, 4)).readUInt32BE();
  return length > size - 4 || (await at(size - 4 - length, 4)).readUIntBE(1, 3) + 11 !== length;
}

/** Ogg's last page is flagged, and lists the lengths of its segments. */
async function isCutOgg(file: Bytes): Promise<boolean> {
  const tail = await tailOf(file, 2 ** 16);
  const page = tail.subarray(tail.lastIndexOf('OggS\0'));
  const header = 27 + page[26];
  return (
    !(page[5] & 4) || page.subarray(27, header).reduce((sum, length) => sum + length, header) > page.length
  );
}

const asfFileProperties = Buffer.from('a1dcab8c47a9cf118ee400c00c205365', 'hex');

/** A WMV states its size, unless it is flagged as a broadcast. */
async function isCutAsf({ size, at }: Bytes): Promise<boolean> {
  const start = await at(0, 2 ** 16);
  const properties = start.subarray(start.indexOf(asfFileProperties));
  return properties.length > 88 && !(properties[88] & 1) && properties.readBigUInt64LE(40) > size;
}

async function isCut(file: Bytes): Promise<boolean> {
  const start = await file.at(0, 1024);
  const signature = start.toString('latin1', 0, 8);
  if (signature.startsWith('RIFF')) return overruns(file, riffLength);
  if (signature.endsWith('ftyp')) return overruns(file, boxLength);
  if (signature.startsWith('FLV')) return isCutFlv(file);
  if (signature.startsWith('OggS')) return isCutOgg(file);
  if (signature.startsWith('\x30\x26\xb2\x75')) return isCutAsf(file);
  return transportLayout(start) !== undefined && isCutTransportStream(await tailOf(file, transportTailBytes));
}

/** Whether a file's container shows that it ends too soon. If a cut spoils no picture, ffmpeg says nothing of it. */
export async function isCutShort(path: string): Promise<boolean> {
  const handle = await open(path);
  try {
    const at = async (position: number, length: number): Promise<Buffer> =>
      (await handle.read({ buffer: Buffer.alloc(length), position })).buffer;
    return await isCut({ size: (await handle.stat()).size, at });
  } finally {
    await handle.close();
  }
}
