// What `torch.save` wrote before PyTorch 1.6. It has five pickles: a magic number, a version, the machine, what was
// saved, and the keys of its storages. Those follow in that order, each after its length in 8 bytes.
import type { FileHandle } from 'node:fs/promises';
import { damaged, readBytes, truncated } from '../bytes.ts';
import { bigEndian, type Container } from './container.ts';
import { TorchRules } from './objects.ts';
import { maxPickleBytes, Unpickler } from './pickle.ts';

const magicNumber = Buffer.from('1950a86a20f9469cfc6c', 'hex').reverse();
const lengthBytes = 8;

export async function openLegacy(file: FileHandle, size: number): Promise<Container> {
  const start = Buffer.from(await readBytes(file, 0, Math.min(size, maxPickleBytes)));
  if (!start.subarray(0, 32).includes(magicNumber)) {
    throw new Error('it is neither a safetensors file nor one that `torch.save` wrote. Check the path.');
  }
  const rules = new TorchRules();
  const pickles = new Unpickler(start, rules);
  const [, , machine, saved, keys] = Array.from({ length: 5 }, () => pickles.next());
  if (!(machine instanceof Map && Array.isArray(keys))) throw damaged('its header is malformed');
  if (machine.get('little_endian') === false) throw bigEndian();

  const places = new Map<string, number>();
  let end = pickles.position;
  for (const key of keys) {
    const storage = rules.storages.get(key);
    if (!storage) throw damaged('it lists a storage that no tensor uses');
    places.set(key, end);
    end += lengthBytes + storage.length * storage.width;
  }
  if (end > size) throw truncated(size, end);
  return {
    saved,
    async read({ key, length, width }) {
      const place = places.get(key);
      const stated = place && new BigInt64Array(await readBytes(file, place, lengthBytes))[0];
      if (place && stated === BigInt(length)) return readBytes(file, place + lengthBytes, length * width);
      throw damaged(`its storage ${key} is missing or has the wrong length`);
    },
  };
}
