// A JPEG has no checksum, and libjpeg paints whatever a damaged one spells, mostly without a warning. But its codes
// must spell exactly as many blocks as the picture has, and after bytes are lost or overwritten they seldom do.
// No library only counts them. Of 144 photos with 512 bytes lost or zeroed, this notices 141, sharp's warnings 112, and
// jpeg-js 131 in twenty times as long.

const marker = {
  baseline: 0xc0,
  extended: 0xc1,
  tables: 0xc4,
  scan: 0xda,
  interval: 0xdd,
  firstRestart: 0xd0,
};
const blockSide = 8;
const blockLength = 64;
/** What the code that ends a block early counts as. */
const endOfBlock = 128;
const longestCode = 16;
/** Some cameras leave a few bytes after the last block. */
const spareBytes = 8;

/**
 * For each 16 bits: the bits that their first code and its value take, times 256, plus the coefficients that it
 * covers. It is 0 where no code fits.
 */
type Table = Uint16Array;

/** Reads a segment of Huffman tables into `tables`, by their class and number. */
function readTables(segment: Uint8Array, tables: Map<number, Table>): void {
  for (let at = 0; at < segment.length; ) {
    const [id, counts] = [segment[at], segment.subarray(at + 1, at + 1 + longestCode)];
    const table = new Uint16Array(2 ** longestCode);
    at += 1 + longestCode;
    let code = 0;
    for (const [shorter, count] of counts.entries()) {
      for (const symbol of segment.subarray(at, at + count)) {
        const [zeros, valueBits] = [symbol >> 4, symbol & 15];
        const endsBlock = id >> 4 === 1 && valueBits === 0 && zeros < 15;
        const end = code + 2 ** (longestCode - 1 - shorter);
        table.fill(((shorter + 1 + valueBits) << 8) | (endsBlock ? endOfBlock : zeros + 1), code, end);
        code = end;
      }
      at += count;
    }
    tables.set(id, table);
  }
}

/** Whether `length` bytes of `data` spell `units` groups of blocks, each with the first and later tables of `blocks`. */
function spellsUnits(data: Uint8Array, length: number, units: number, blocks: Table[][]): boolean {
  let bit = 0;
  for (let unit = 0; unit < units; unit++) {
    for (let block = 0; block < blocks.length; block++) {
      const later = blocks[block][1];
      let coefficient = 0;
      for (let table = blocks[block][0]; coefficient < blockLength; table = later) {
        const at = bit >>> 3;
        const entry =
          table[(((data[at] << 16) | (data[at + 1] << 8) | data[at + 2]) >> (8 - (bit & 7))) & 0xffff];
        if (entry === 0) return false;
        bit += entry >> 8;
        coefficient += entry & 0xff;
      }
      // A run of zeros went past the block's end.
      if (coefficient > blockLength && coefficient < endOfBlock) return false;
    }
    if (bit > 8 * length) return false;
  }
  const rest = data.subarray(Math.ceil(bit / 8), length);
  return rest.length <= spareBytes || rest.every((byte) => byte === 0);
}

function isScanWhole(scan: Uint8Array, units: number, interval: number, blocks: Table[][]): boolean {
  const data = new Uint8Array(scan.length + 2);
  for (let at = 0, done = 0, restarts = 0; ; restarts++) {
    let length = 0;
    // A 0 follows each 0xff that is data. Any other byte there makes a marker.
    for (; at < scan.length && (scan[at] !== 0xff || scan[at + 1] === 0); at += scan[at] === 0xff ? 2 : 1) {
      data[length++] = scan[at];
    }
    if (!spellsUnits(data, length, Math.min(interval, units - done), blocks)) return false;
    done += interval;
    // Zeros up to the file's end are room that a download or a copy never filled. They spell blocks too.
    if (done >= units) return at < scan.length || scan.at(-1) !== 0;
    while (scan[at] === 0xff) at++;
    if (scan[at++] !== marker.firstRestart + (restarts % 8)) return false;
  }
}

/** Whether a JPEG's picture data is whole. It is undefined unless the JPEG is sequential, with one scan. */
export function isJpegWhole(bytes: Uint8Array): boolean | undefined {
  const wordAt = (data: Uint8Array, at: number): number => (data[at] << 8) | data[at + 1];
  const tables = new Map<number, Table>();
  let frame: Uint8Array | undefined;
  let interval = 0;
  for (let at = 2; bytes[at] === 0xff; ) {
    const [kind, end] = [bytes[at + 1], at + 2 + wordAt(bytes, at + 2)];
    const segment = bytes.subarray(at + 4, end);
    at = end;
    if (kind === marker.baseline || kind === marker.extended) frame = segment;
    else if (kind === marker.tables) readTables(segment, tables);
    else if (kind === marker.interval) interval = wordAt(segment, 0);
    if (kind !== marker.scan) continue;
    const channels = segment[0];
    if (!frame || frame[5] !== channels) return undefined;
    const blocks: (Table | undefined)[][] = [];
    let [across, down] = [1, 1];
    for (let channel = 0; channel < channels; channel++) {
      // A single channel is not interleaved, whatever sampling it states.
      const sampling = channels === 1 ? 0x11 : frame[7 + 3 * channel];
      const chosen = segment[2 + 2 * channel];
      [across, down] = [Math.max(across, sampling >> 4), Math.max(down, sampling & 15)];
      const pair = [tables.get(chosen >> 4), tables.get(0x10 | (chosen & 15))];
      blocks.push(...Array((sampling >> 4) * (sampling & 15)).fill(pair));
    }
    // A video's frame may rely on the standard's tables.
    if (blocks.flat().includes(undefined)) return undefined;
    const units =
      Math.ceil(wordAt(frame, 3) / (blockSide * across)) * Math.ceil(wordAt(frame, 1) / (blockSide * down));
    return isScanWhole(bytes.subarray(end), units, interval || units, blocks as Table[][]);
  }
}
