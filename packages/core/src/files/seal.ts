// det knows its own outputs by a seal: the SHA-256 of a file's contents, at its end, in a form that the format's
// readers skip. It moves with the file, needs no record elsewhere, and breaks at any edit.
import { createHash } from 'node:crypto';
import { closeSync, createReadStream, lstatSync, openSync, readSync, statSync } from 'node:fs';
import { appendFile } from 'node:fs/promises';
import { extname } from 'node:path';
import { pngChunk } from './png-chunk.ts';

interface Form {
  /** How many bytes close a file of this format. The seal takes their place, and ends with them. */
  closing?: number;
  /** Its length is the same for every digest. */
  wrap(digest: Buffer): Buffer;
}

const join = (...parts: (string | readonly number[] | Buffer)[]): Buffer =>
  Buffer.concat(parts.map((part) => (typeof part === 'string' ? Buffer.from(part) : Buffer.from(part))));
const uint32 = (value: number): number[] => [24, 16, 8, 0].map((shift) => (value >>> shift) & 0xff);

/** A form that holds the digest as text, which is short enough for a length of seven bits. */
const textual = (wrap: (text: string) => Buffer, closing?: number): Form => ({
  closing,
  wrap: (digest) => wrap(`det sha256:${digest.toString('hex')}`),
});

const jpegComment = textual((text) => join([0xff, 0xfe, 0, 2 + text.length], text, [0xff, 0xd9]), 2);
const freeBox = textual((text) => join(uint32(8 + text.length), 'free', text));
const markupComment = textual((text) => join(`\n<!-- ${text} -->\n`));
/** For formats whose header says where everything lies. */
const trailer = textual(join);

const forms: Record<string, Form> = {
  '.png': textual((text) => join(pngChunk('tEXt', Buffer.from(`Software\0${text}`)), pngChunk('IEND')), 12),
  '.jpg': jpegComment,
  '.jpeg': jpegComment,
  '.jfif': jpegComment,
  '.gif': textual((text) => join([0x21, 0xfe, text.length], text, [0, 0x3b]), 1),
  '.webp': trailer,
  '.tif': trailer,
  '.tiff': trailer,
  '.avif': freeBox,
  '.mp4': freeBox,
  '.m4v': freeBox,
  '.mov': freeBox,
  // EBML's Void element.
  '.mkv': textual((text) => join([0xec, 0x80 | text.length], text)),
  // The model's doc_string.
  '.onnx': textual((text) => join([0x32, text.length], text)),
  '.svg': markupComment,
  '.html': markupComment,
};

/** JSON has no comments, so 64 bits of the digest are written as spaces and tabs. */
const whiteSpace: Form = {
  wrap: (digest) =>
    join(
      digest.readBigUInt64BE().toString(2).padStart(64, '0').replaceAll('0', ' ').replaceAll('1', '\t'),
      '\n',
    ),
};

const formOf = (name: string): Form => forms[extname(name).toLowerCase()] ?? whiteSpace;

/** Outputs come by the hundred thousand, and a stream takes several times as long over a small one. */
const mostReadAtOnce = 2 ** 22;

function bytesAt(path: string, position: number, length: number): Buffer {
  const bytes = Buffer.alloc(length);
  const descriptor = openSync(path, 'r');
  try {
    return bytes.subarray(0, readSync(descriptor, bytes, 0, length, position));
  } finally {
    closeSync(descriptor);
  }
}

/** The SHA-256 of a file, or of its first `length` bytes. */
export async function digestOfFile(path: string, length = statSync(path).size): Promise<Buffer> {
  const hash = createHash('sha256');
  const chunks =
    length > mostReadAtOnce ? createReadStream(path, { end: length - 1 }) : [bytesAt(path, 0, length)];
  for await (const chunk of chunks) hash.update(chunk);
  return hash.digest();
}

/** `bytes` with a seal, for a file called `name`. Without a picture's, a video's or another known extension, it is JSON. */
export function sealed(bytes: Uint8Array, name = ''): Buffer {
  const { closing = 0, wrap } = formOf(name);
  const body = bytes.subarray(0, bytes.length - closing);
  return Buffer.concat([body, wrap(createHash('sha256').update(body).digest())]);
}

/** Seals the video at `path`, which is to be called `name`. */
export const sealVideo = async (path: string, name: string): Promise<void> =>
  appendFile(path, formOf(name).wrap(await digestOfFile(path)));

/** Whether `path` is a file that det wrote and nobody has changed. A link is not. */
export async function isSealed(path: string): Promise<boolean> {
  const { wrap } = formOf(path);
  const [low, high] = [0, 0xff].map((byte) => wrap(Buffer.alloc(32, byte)));
  try {
    const found = lstatSync(path);
    const start = found.size - low.length;
    if (!found.isFile() || start <= 0) return false;
    const tail = bytesAt(path, start, low.length);
    // What all seals of a form share spares reading the whole of other files.
    const shared = low.findIndex((byte, at) => byte !== high[at]);
    if (!tail.subarray(0, shared).equals(low.subarray(0, shared))) return false;
    return tail.equals(wrap(await digestOfFile(path, start)));
  } catch {
    return false;
  }
}
