// The tags of a TIFF or BigTIFF, which is also the form of EXIF. sharp tells nothing of what a TIFF's bands mean.
import { asBuffer, type Reader } from './reader.ts';

const tags = {
  subfileType: 254,
  width: 256,
  height: 257,
  bits: 258,
  compression: 259,
  photometric: 262,
  orientation: 274,
  bands: 277,
  planar: 284,
  predictor: 317,
  tileWidth: 322,
  subDirectories: 330,
  extraSamples: 338,
  sampleFormat: 339,
  subsampling: 530,
  noData: 42113,
  dngVersion: 50706,
};
export type Tag = keyof typeof tags;

/** Whether an orientation swaps the width and the height. */
export const isQuarterTurn = (orientation: number): boolean => orientation >= 5 && orientation <= 8;

export const tiffTypes = { short: 3, long: 4 };
/** The bytes of a value, by the number of its type. Only text and unsigned integers are read. */
const typeBytes: Record<number, number> = { 1: 1, 2: 1, 3: 2, 4: 4, 13: 4, 16: 8, 18: 8 };
const mostValues = 64;
const mostEntries = 4096;

interface Entry {
  /** Its place in the file. */
  at: number;
  tag: number;
  type: number;
  count: number;
}

/** The tags of one page. Every method throws if the file is too short. */
export class TiffDirectory {
  readonly isLittleEndian: boolean;
  readonly #read: Reader;
  readonly #start: number;
  /** The bytes of an offset, of the number of entries, and of an entry. */
  readonly #sizes: { offset: number; count: number; entry: number };
  readonly #entries: Entry[] = [];

  /** The first directory, if the file is a TIFF. */
  static first(read: Reader): TiffDirectory | undefined {
    return /^(?:II[*+]\0|MM\0[*+])/.test(read(0, 4).toString('latin1')) ? new TiffDirectory(read) : undefined;
  }

  private constructor(read: Reader, start?: number) {
    this.#read = read;
    this.isLittleEndian = read(0, 1).toString() === 'I';
    const isBig = this.#integer(2, 2) === 43;
    const sizes = isBig ? { offset: 8, count: 8, entry: 20 } : { offset: 4, count: 2, entry: 12 };
    this.#sizes = sizes;
    this.#start = start ?? this.#integer(sizes.offset, sizes.offset);
    const length = this.#integer(this.#start, sizes.count);
    if (length > mostEntries) throw new Error('a TIFF directory has too many entries');
    for (let index = 0; index < length; index++) {
      const at = this.#placeOf(index);
      const count = this.#integer(at + 4, sizes.offset);
      this.#entries.push({ at, tag: this.#integer(at, 2), type: this.#integer(at + 2, 2), count });
    }
  }

  entry(tag: Tag): Entry | undefined {
    return this.#entries.find((entry) => entry.tag === tags[tag]);
  }

  /** A tag's first few values. A tag that is absent has none. */
  values(tag: Tag): number[] {
    const entry = this.entry(tag);
    const bytes = entry && typeBytes[entry.type];
    if (!bytes) return [];
    const { offset } = this.#sizes;
    const field = entry.at + 4 + offset;
    const start = entry.count * bytes <= offset ? field : this.#integer(field, offset);
    return Array.from({ length: Math.min(entry.count, mostValues) }, (_, index) =>
      this.#integer(start + index * bytes, bytes),
    );
  }

  value(tag: Tag, absent = 0): number {
    return this.values(tag)[0] ?? absent;
  }

  /** This directory and those after it, up to one that is damaged. */
  *chain(): Generator<TiffDirectory> {
    const seen = new Set([0]);
    try {
      for (let start = this.#start; !seen.has(start); ) {
        seen.add(start);
        const directory = new TiffDirectory(this.#read, start);
        yield directory;
        start = this.#integer(directory.#placeOf(directory.#entries.length), this.#sizes.offset);
      }
    } catch {
      // The pages before it still count.
    }
  }

  /**
   * Makes this the last directory of the file `bytes`, with other values for tags that it has. `undefined` removes a
   * tag. The directory must not be used afterwards.
   */
  rewrite(bytes: Uint8Array, changes: Partial<Record<Tag, number | undefined>>): void {
    const file = asBuffer(bytes);
    const sizes = this.#sizes;
    const put = (at: number, length: number, value: number): void => {
      const field = file.subarray(at, at + length).fill(0);
      field.writeUIntLE(value, 0, Math.min(length, 6));
      if (!this.isLittleEndian) field.reverse();
    };
    const values = new Map(Object.entries(changes).map(([tag, value]) => [tags[tag as Tag], value]));
    const kept = this.#entries.filter(({ tag }) => !values.has(tag) || values.get(tag) !== undefined);
    for (const [index, { at, tag }] of kept.entries()) {
      const place = this.#placeOf(index);
      file.copy(file, place, at, at + sizes.entry);
      const value = values.get(tag);
      if (value === undefined) continue;
      put(place + 2, 2, tiffTypes.long);
      put(place + 4, sizes.offset, 1);
      put(place + 4 + sizes.offset, 4, value);
    }
    put(this.#start, sizes.count, kept.length);
    file.subarray(this.#placeOf(kept.length)).subarray(0, sizes.offset).fill(0);
  }

  #placeOf(index: number): number {
    return this.#start + this.#sizes.count + index * this.#sizes.entry;
  }

  #integer(at: number, length: number): number {
    const field = this.#read(at, length);
    if (length === 8) return Number(this.isLittleEndian ? field.readBigUInt64LE() : field.readBigUInt64BE());
    return this.isLittleEndian ? field.readUIntLE(0, length) : field.readUIntBE(0, length);
  }
}
