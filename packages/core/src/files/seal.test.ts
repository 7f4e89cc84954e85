import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import sharp from 'sharp';
import { afterAll, expect, test } from 'vitest';
import { isSealed, sealed } from './seal.ts';

const folder = mkdtempSync(join(tmpdir(), 'det-seal-'));
afterAll(() => rmSync(folder, { recursive: true }));

function holdsSeal(name, bytes) {
  writeFileSync(join(folder, name), bytes);
  return isSealed(join(folder, name));
}

test.each(['png', 'jpg', 'gif', 'webp', 'tiff', 'avif'])(
  'a sealed %s is the same picture',
  async (format) => {
    const create = { width: 9, height: 7, channels: 3, background: 'teal' };
    const plain = await sharp({ create }).toFormat(format).toBuffer();
    const name = `a.${format.toUpperCase()}`;
    const marked = sealed(plain, name);
    expect([await holdsSeal(name, plain), await holdsSeal(name, marked)]).toEqual([false, true]);
    expect(await sharp(marked).raw().toBuffer()).toEqual(await sharp(plain).raw().toBuffer());
  },
);

test('sealed JSON means the same', async () => {
  const marked = sealed(Buffer.from('[]'));
  expect(JSON.parse(`${marked}`)).toEqual([]);
  expect(await holdsSeal('results.txt', marked)).toBe(true);
});

test('a large file is sealed as a small one is', async () => {
  expect(await holdsSeal('a.onnx', sealed(Buffer.alloc(5e6, 'det'), 'a.onnx'))).toBe(true);
});

test('any change of a byte breaks the seal', async () => {
  const names = fc.constantFrom('a.png', 'a.jpg', 'a.mkv', 'a.onnx', 'a.svg', 'a.json');
  async function holds(name, bytes, place) {
    const marked = sealed(bytes, name);
    expect(await holdsSeal(name, marked)).toBe(true);
    marked[place % marked.length] ^= 1;
    expect(await holdsSeal(name, marked)).toBe(false);
  }
  await fc.assert(fc.asyncProperty(names, fc.uint8Array({ minLength: 20 }), fc.nat(), holds), { seed: 1 });
});
