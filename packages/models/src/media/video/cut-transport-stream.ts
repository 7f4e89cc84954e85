import { Run } from './ffmpeg.ts';

const syncByte = 0x47;
const packetBytes = 188;
/** From one packet to the next: plain, and with a camcorder's timestamp before each. */
const strides = [188, 192];

/** Enough of a file's end to hold a key frame. */
export const transportTailBytes = 2 ** 23;

interface Layout {
  /** Where the first whole packet starts. A recording may begin within one. */
  first: number;
  stride: number;
}

/** Where the packets lie, if `bytes` are part of an MPEG transport stream. */
export function transportLayout(bytes: Buffer): Layout | undefined {
  for (const stride of strides) {
    for (let first = 0; first < stride; first++) {
      // Raw pictures may be all of one value, which no packet's header is.
      const isPacket = (at: number) =>
        bytes[at] === syncByte && bytes[at + 3] & 0x30 && !(bytes[at + 3] & 0xc0);
      if ([0, 1, 2, 3].every((packet) => isPacket(first + packet * stride))) return { first, stride };
    }
  }
  return undefined;
}

/** The last unit (PES packet) of one track: a picture, or a stretch of sound. */
interface Unit {
  /** How many of its stated bytes have yet to come. A picture's length is seldom stated. */
  missing?: number;
  /** Where its last packet starts. */
  end: number;
}

function lastUnits(bytes: Buffer, { first, stride }: Layout): Unit[] {
  const units = new Map<number, Unit>();
  for (let at = first; at < bytes.length; at += stride) {
    const [track, flags] = [bytes.readUInt16BE(at + 1) & 0x1fff, bytes[at + 3]];
    if (!(flags & 0x10)) continue;
    const payload = bytes.subarray(at + (flags & 0x20 ? 5 + bytes[at + 4] : 4), at + packetBytes);
    if (bytes[at + 1] & 0x40) {
      units.delete(track);
      if (payload.length < 6 || payload.readUIntBE(0, 3) !== 1) continue;
      const stated = payload.readUInt16BE(4);
      units.set(track, { missing: stated ? 6 + stated : undefined, end: at });
    }
    const unit = units.get(track);
    if (!unit) continue;
    unit.end = at;
    if (unit.missing !== undefined) unit.missing -= payload.length;
  }
  return [...units.values()];
}

async function hashOfPictures(stream: Buffer): Promise<string> {
  const run = new Run('ffmpeg', '-threads 1 -f mpegts -i pipe:0 -map 0:V:0 -f md5 -'.split(' '));
  run.child.stdin?.end(stream);
  return run.output((failure) => new Error(failure));
}

/**
 * Whether the picture whose last packet starts at `end` lacks bytes. Its length is not stated and HEVC's decoder does
 * not complain, but only a picture that is cut changes when more bytes follow.
 */
async function wantsMore(bytes: Buffer, { stride }: Layout, end: number): Promise<boolean> {
  const extra = Buffer.alloc(stride, 0x5a);
  const counter = (bytes[end + 3] + 1) & 0x0f;
  extra.set([syncByte, bytes[end + 1] & 0x1f, bytes[end + 2], 0x10 | counter], stride - packetBytes);
  const hashes = await Promise.allSettled([bytes, Buffer.concat([bytes, extra])].map(hashOfPictures));
  const [plain, longer] = hashes.map((hash) => (hash.status === 'fulfilled' ? hash.value : undefined));
  return plain !== undefined && longer !== undefined && plain !== longer;
}

/** Whether the transport stream that ends with `tail` is cut. A cut between two pictures leaves no trace. */
export async function isCutTransportStream(tail: Buffer): Promise<boolean> {
  const layout = transportLayout(tail);
  if (!layout) return false;
  if ((tail.length - layout.first - packetBytes) % layout.stride > 0) return true;
  for (const { missing, end } of lastUnits(tail, layout)) {
    // A unit's last packet is padded, unless its bytes happen to fill it. A clock in the header takes seven.
    const [hasHeader, headerBytes, headerFlags] = [tail[end + 3] & 0x20, tail[end + 4], tail[end + 5]];
    const isPadded = hasHeader && (headerBytes > 7 || headerBytes === 0 || headerFlags === 0);
    if (missing === undefined ? !isPadded && (await wantsMore(tail, layout, end)) : missing > 0) return true;
  }
  return false;
}
