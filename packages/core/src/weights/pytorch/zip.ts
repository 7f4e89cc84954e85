// What `torch.save` writes since PyTorch 1.6: a zip with NAME/data.pkl, and NAME/data/KEY for each storage.
import { readFile, stat } from 'node:fs/promises';
import { crc32 } from 'node:zlib';
import { type Entry, fromBufferPromise, openPromise, type ZipFile } from 'yauzl';
import { damaged } from '../bytes.ts';
import { bigEndian, type Container } from './container.ts';
import { type ForeignNames, TorchRules } from './objects.ts';
import { excerpt, maxPickleBytes, tooComplex, Unpickler } from './pickle.ts';

const maxEntries = 100_000;
/** A small model has thousands of entries, and each of their reads would wait for another thread. */
const mostReadAtOnce = 2 ** 26;

const unsound = (cause: Error): never => {
  throw damaged(`it is a truncated or damaged zip (${excerpt(cause.message)})`);
};

async function listEntries(zip: ZipFile): Promise<Map<string, Entry>> {
  const entries = new Map<string, Entry>();
  for await (const entry of zip.eachEntry()) entries.set(entry.fileName, entry);
  return entries;
}

async function extract(zip: ZipFile, entry: Entry): Promise<ArrayBuffer> {
  const bytes = new Uint8Array(entry.uncompressedSize);
  let filled = 0;
  for await (const chunk of await zip.openReadStreamPromise(entry)) {
    bytes.set(chunk, filled);
    filled += chunk.length;
  }
  // PyTorch can be told to leave the checksums at zero.
  if (entry.crc32 === 0 || entry.crc32 === crc32(bytes)) return bytes.buffer;
  throw new Error(`${entry.fileName} fails its checksum`);
}

async function readArchive(zip: ZipFile, foreign?: ForeignNames): Promise<Container> {
  if (zip.entryCount > maxEntries) throw tooComplex();
  const entries = await listEntries(zip).catch(unsound);
  const pickle = [...entries.values()].find(({ fileName }) => /^([^/]*\/)?data\.pkl$/.test(fileName));
  if (!pickle)
    throw new Error('it is a zip that `torch.save` did not write. Unpack it, and give the weights.');
  const find = (name: string) => entries.get(pickle.fileName.replace(/data\.pkl$/, () => name));
  const read = (entry: Entry) => extract(zip, entry).catch(unsound);
  if (find('constants.pkl')) {
    throw new Error("it is a TorchScript program. Save the original model's `state_dict()`.");
  }
  const order = find('byteorder');
  if (order && order.uncompressedSize !== 'little'.length) throw bigEndian();
  if (pickle.uncompressedSize > maxPickleBytes) throw tooComplex();
  return {
    saved: new Unpickler(Buffer.from(await read(pickle)), new TorchRules(foreign)).next(),
    async read({ key, length, width }) {
      const entry = find(`data/${key}`);
      if (entry?.uncompressedSize === length * width) return read(entry);
      throw damaged(`its storage ${key} is missing or has the wrong length`);
    },
    close: () => zip.close(),
  };
}

export async function openZip(path: string, foreign?: ForeignNames): Promise<Container> {
  const isSmall = (await stat(path)).size <= mostReadAtOnce;
  const opening = isSmall ? fromBufferPromise(await readFile(path)) : openPromise(path, { autoClose: false });
  const zip = await opening.catch(unsound);
  return readArchive(zip, foreign).catch((error) => {
    zip.close();
    throw error;
  });
}
