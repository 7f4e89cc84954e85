// Tells a stream or an animation from one picture, by the bytes that have come so far.

const jpegStart = Buffer.from('ffd8ff', 'hex');
const pngStart = Buffer.from('89504e470d0a1a0a', 'hex');
/** The start of a GIF's control block, of which each frame has one. */
const gifFrame = Buffer.from('0021f904', 'hex');
const startOfScan = 0xda;
/** What follows a JPEG's start: a table, a comment or a program's data. */
const firstMarkers = [0xc0, 0xc4, 0xdb, 0xe0, 0xe1, 0xe2, 0xee, 0xfe];

/** The answer of `isPictureStream` can change only within `signBytes` of the start of one of these. */
const signs = [jpegStart, pngStart, gifFrame, Buffer.from('acTL')];
export const signBytes = 16;

/** Where the coded data of the JPEG at `start` begins. A thumbnail lies before that. */
function scanOf(bytes: Buffer, start: number): number {
  let at = start + 2;
  while (at + 4 <= bytes.length && bytes[at + 1] !== startOfScan)
    at += bytes[at + 1] === 0xff ? 1 : 2 + bytes.readUInt16BE(at + 2);
  return at;
}

/** How many JPEGs one photo has. A phone appends previews and gain maps, and counts them in the MPF tag B001. */
function partsOf(header: Buffer): number {
  const [, big, little] =
    // biome-ignore lint/suspicious/noControlCharactersInRegex: it matches bytes.
    /MPF\0.*?(?:\xb0\x01\0\x04\0\0\0\x01\0\0\0(.)|\x01\xb0\x04\0\x01\0\0\0(.))/s.exec(
      header.toString('latin1'),
    ) ?? [];
  return (big ?? little)?.charCodeAt(0) ?? 1;
}

function hasSecondJpeg(bytes: Buffer): boolean {
  let at = scanOf(bytes, 0);
  for (let left = partsOf(bytes.subarray(0, at)); left > 0; ) {
    at = bytes.indexOf(jpegStart, at);
    if (at < 0) return false;
    const isStart = firstMarkers.includes(bytes[at + 3]);
    if (isStart) left--;
    at = isStart ? scanOf(bytes, at) : at + 1;
  }
  return true;
}

function hasSecondPng(bytes: Buffer): boolean {
  for (let at = pngStart.length; at + 8 <= bytes.length; at += 12 + bytes.readUInt32BE(at)) {
    const type = bytes.toString('latin1', at + 4, at + 8);
    if (type === 'acTL') return bytes.length >= at + 12 && bytes.readUInt32BE(at + 8) > 1;
    if (type === 'IEND') return bytes.includes(pngStart, at);
  }
  return false;
}

/** Whether the latest bytes make it worth asking `isPictureStream` again. */
export const hasSign = (latest: Buffer): boolean => signs.some((sign) => latest.includes(sign));

/** A control block, and the picture that it is for. */
const hasSecondGif = (bytes: Buffer): boolean =>
  // biome-ignore lint/suspicious/noControlCharactersInRegex: it matches bytes.
  bytes.toString('latin1').split(/!\xf9\x04.{4}\0[,!]/s).length > 2;

/** Whether `bytes`, the start of what a pipe holds, show a second picture of a kind that ffmpeg reads as video. */
export function isPictureStream(bytes: Buffer): boolean {
  const startsWith = (start: Buffer): boolean => bytes.subarray(0, start.length).equals(start);
  if (startsWith(jpegStart)) return hasSecondJpeg(bytes);
  if (startsWith(pngStart)) return hasSecondPng(bytes);
  return startsWith(Buffer.from('GIF8')) && hasSecondGif(bytes);
}
