// The values that libvips does not read: integers that fill no whole bytes, and 64-bit numbers. It is told that each
// row is a row of bytes, and they are unpacked here.
import { openWithLibvips, readValues } from './libvips.ts';
import { UnsupportedImage } from './load-failure.ts';
import { forEachRow, type Samples } from './samples.ts';
import { isQuarterTurn, type TiffDirectory } from './tiff-directory.ts';

/** No compression, LZW, Deflate by both of its numbers, and PackBits. */
const bytewiseCompressions = [1, 5, 8, 32_946, 32_773];

/** Reads the `index`th value of the row that starts at the byte `row`. */
type ValueReader = (view: DataView, row: number, index: number) => number;

function valueReader(format: string, bits: number, isLittleEndian: boolean): ValueReader | undefined {
  if (bits === 64 && format === 'float')
    return (view, row, index) => view.getFloat64(row + 8 * index, isLittleEndian);
  if (bits === 64 && format !== 'complex')
    return (view, row, index) => Number(view.getBigInt64(row + 8 * index, isLittleEndian));
  if (bits > 16 || format !== 'unsigned') return undefined;
  // The highest bit comes first, whatever the file's byte order.
  return (view, row, index) => {
    const first = row + Math.floor((index * bits) / 8);
    const end = ((index * bits) % 8) + bits;
    let word = 0;
    for (let byte = 0; 8 * byte < end; byte++) word |= view.getUint8(first + byte) << (16 - 8 * byte);
    return (word >> (24 - end)) & (2 ** bits - 1);
  };
}

/** The place of a stored pixel in the upright image, by the table of orientations. */
function uprightPlace(orientation: number, width: number, height: number): (x: number, y: number) => number {
  const mirrorsX = [2, 3, 7, 8].includes(orientation);
  const mirrorsY = [3, 4, 6, 7].includes(orientation);
  const isTurned = isQuarterTurn(orientation);
  return (x, y) => {
    const column = mirrorsX ? width - 1 - x : x;
    const row = mirrorsY ? height - 1 - y : y;
    return isTurned ? column * height + row : row * width + column;
  };
}

/** The upright values of `tiff`, which is rewritten in `bytes` with `changes` and more. */
export async function readPacked(
  tiff: TiffDirectory,
  bytes: Uint8Array,
  format: string,
  changes: Parameters<TiffDirectory['rewrite']>[1],
): Promise<Pick<Samples, 'data' | 'width' | 'height' | 'bands'>> {
  const stored = { width: tiff.value('width'), height: tiff.value('height') };
  const bands = tiff.value('bands', 1);
  const bits = tiff.value('bits', 1);
  const orientation = tiff.value('orientation');
  const kind = `a TIFF of ${bits}-bit ${format} values`;
  const readValue = valueReader(format, bits, tiff.isLittleEndian);
  if (!readValue) throw new UnsupportedImage(kind);
  if (bands > 1 && tiff.value('planar') === 2) throw new UnsupportedImage(`${kind} in separate planes`);
  if (tiff.value('predictor') > 1 || !bytewiseCompressions.includes(tiff.value('compression', 1)))
    throw new UnsupportedImage(`${kind} with this compression`);
  const bytesOf = (pixels: number): number => Math.ceil((pixels * bands * bits) / 8);
  tiff.rewrite(bytes, {
    ...changes,
    width: bytesOf(stored.width),
    tileWidth: bytesOf(tiff.value('tileWidth')),
    bits: 8,
    bands: 1,
    sampleFormat: undefined,
    orientation: undefined,
  });
  const rows = await readValues(openWithLibvips(bytes), 'multiband', 'uchar');
  const view = new DataView(rows.data.buffer, rows.data.byteOffset, rows.data.byteLength);
  const data = new (bits === 64 ? Float64Array : Uint16Array)(stored.width * stored.height * bands);
  const placeOf = uprightPlace(orientation, stored.width, stored.height);
  await forEachRow(stored, (y) => {
    for (let x = 0; x < stored.width; x++) {
      const at = placeOf(x, y) * bands;
      for (let band = 0; band < bands; band++)
        data[at + band] = readValue(view, y * rows.width, x * bands + band);
    }
  });
  return {
    data,
    bands,
    ...(isQuarterTurn(orientation) ? { width: stored.height, height: stored.width } : stored),
  };
}
