// The least of Matroska (RFC 9559) that carries raw RGB frames to ffmpeg, each with its own time.
import type { ImageSize } from '@det/core';

const ids = {
  ebml: '1a45dfa3',
  docType: '4282',
  segment: '18538067',
  info: '1549a966',
  timestampScale: '2ad7b1',
  tracks: '1654ae6b',
  trackEntry: 'ae',
  trackNumber: 'd7',
  trackType: '83',
  codecId: '86',
  defaultDuration: '23e383',
  video: 'e0',
  pixelWidth: 'b0',
  pixelHeight: 'ba',
  uncompressedFourCc: '2eb524',
  cluster: '1f43b675',
  timestamp: 'e7',
  simpleBlock: 'a3',
};
type Name = keyof typeof ids;

const unknownSize = 2n ** 56n - 1n;
const nanosecondsPerUnit = 1000;
const videoTrackType = 1;
/** Track 1, at its cluster's time, a key frame. */
const blockHeader = Buffer.from('81000080', 'hex');

function eightBytes(value: bigint): Buffer {
  const bytes = Buffer.alloc(8);
  bytes.writeBigUInt64BE(value);
  return bytes;
}

/** An element's start. The bit above the size says that it takes eight bytes. */
const opening = (name: Name, size: number | bigint): Buffer =>
  Buffer.concat([Buffer.from(ids[name], 'hex'), eightBytes(2n ** 56n + BigInt(size))]);

function element(name: Name, ...parts: (Buffer | string | number)[]): Buffer {
  const encode = (part: Buffer | string | number) =>
    typeof part === 'number' ? eightBytes(BigInt(Math.round(part))) : Buffer.from(part);
  const content = Buffer.concat(parts.map(encode));
  return Buffer.concat([opening(name, content.length), content]);
}

/** What comes before the frames. `interval` is the usual time between two, in seconds. */
export function streamHeader({ width, height }: ImageSize, interval: number): Buffer {
  const picture = [
    element('pixelWidth', width),
    element('pixelHeight', height),
    element('uncompressedFourCc', 'RGB\x18'),
  ];
  const track = element(
    'trackEntry',
    element('trackNumber', 1),
    element('trackType', videoTrackType),
    element('codecId', 'V_UNCOMPRESSED'),
    element('defaultDuration', 1e9 * interval),
    element('video', ...picture),
  );
  return Buffer.concat([
    element('ebml', element('docType', 'matroska')),
    opening('segment', unknownSize),
    element('info', element('timestampScale', nanosecondsPerUnit)),
    element('tracks', track),
  ]);
}

/** What comes before the `length` bytes of the frame at `time`, in seconds. */
export function frameHeader(time: number, length: number): Buffer {
  const start = Buffer.concat([
    element('timestamp', (1e9 * time) / nanosecondsPerUnit),
    opening('simpleBlock', blockHeader.length + length),
    blockHeader,
  ]);
  return Buffer.concat([opening('cluster', start.length + length), start]);
}
