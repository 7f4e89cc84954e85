import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, expect, test } from 'vitest';
import { sizeOf } from '../../graph/shape.ts';
import { Random } from '../../random.ts';
import { readTensors } from '../read-tensors.ts';
import { readSafetensors, writeSafetensors } from '../safetensors.ts';

// tools/fixtures/pytorch.py writes these, and has the safetensors library store what each should give.
const fixture = (name: string) => fileURLToPath(new URL(`fixtures/${name}`, import.meta.url));
const folder = mkdtempSync(join(tmpdir(), 'det-pytorch-'));
const scratch = join(folder, 'weights.pth');
afterAll(() => rmSync(folder, { recursive: true }));

function read(bytes: Buffer | string) {
  writeFileSync(scratch, bytes, 'latin1');
  return readTensors(scratch);
}

/** A legacy file around a pickle's instructions. */
const legacy = (pickle: string, rest = '].') =>
  `\x80\x02\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19.M\xe9\x03.}.${pickle}.${rest}`;

test.each([
  ...['', '-legacy', '-protocol-4', '-deflated', '-unchecked'].map((form) => [`kinds${form}`, 'kinds']),
  ...['checkpoint', 'checkpoint-legacy', 'checkpoint-protocol-5', 'lightning', 'own-key'].map((name) => [
    name,
    'model',
  ]),
])('%s.pt has the tensors of %s.safetensors', async (name, expected) => {
  const { tensors } = await readSafetensors(fixture(`${expected}.safetensors`));
  expect(tensors.size).toBeGreaterThan(6);
  expect(await readTensors(fixture(`${name}.pt`))).toEqual({ tensors, metadata: {} });
});

test('a tensor of 8-bit integers is read as i32', async () => {
  const { tensors } = await readTensors(fixture('int8.pt'));
  expect(tensors.get('weight')).toEqual({ dtype: 'i32', shape: [1], data: Int32Array.of(1) });
});

/** One tensor over the floats 1 to 4, as Python 2 and PyTorch 0.3 wrote it: a list of items, and a storage's view. */
function early({ offset = 1, side = 2, stated = 4 } = {}) {
  const byte = (value: number) => `K${String.fromCharCode(value)}`;
  const storage = '(U\x07storagectorch\nFloatStorage\nU\x01aU\x06cuda:0I4\nU\x01bK\x01K\x03\x87tQ';
  const tensor = `ctorch._utils\n_rebuild_tensor\n(${storage}${byte(offset)}${byte(side)}\x85\x8a\x01\x01\x85tR`;
  const values = [BigInt64Array.of(BigInt(stated)), Float32Array.of(1, 2, 3, 4)]
    .map(({ buffer }) => Buffer.from(buffer).toString('latin1'))
    .join('');
  return legacy(`ccollections\nOrderedDict\n]](U\x01w${tensor}ea\x85R`, `]U\x01aa.${values}`);
}

test("reads Python 2's form", async () => {
  expect((await read(early())).tensors.get('w')?.data).toEqual(Float32Array.of(3, 4));
});

test('takes a safetensors file whose length looks like the start of a pickle', async () => {
  await writeSafetensors(scratch, new Map(), { text: 'x'.repeat(610) });
  expect([...readFileSync(scratch).subarray(0, 2)]).toEqual([0x80, 2]);
  expect((await readTensors(scratch)).metadata.text).toHaveLength(610);
});

const bytesOf = (name: string) => readFileSync(fixture(`${name}.pt`), 'latin1');
const firstFloats = async () =>
  Buffer.from((await readTensors(fixture('kinds.pt'))).tensors.get('plain').data.buffer).toString('latin1');

test.each<[string, () => string | Promise<string>]>([
  ['names the Python object builtins.print', () => legacy('cbuiltins\nprint\nU\x02hi\x85R')],
  ['names the Python object torch.load', () => legacy('U\x05torchU\x04load\x93')],
  ['names the Python object torch.nn.modules.linear.Identity', () => bytesOf('whole-model')],
  ['unknown instruction 0x69', () => legacy('(ibuiltins\nprint\n')],
  ['calls what is not a function', () => legacy('ctorch\nFloatStorage\n)R')],
  ['several sets of weights (teacher, student)', () => bytesOf('two-models')],
  ['no named tensors', () => legacy('}q\x00U\x05modelh\x00s')],
  ['has the type C64', () => early().replace('Float', 'ComplexFloat') + '\0'.repeat(16)],
  ['far more values', () => bytesOf('repeated')],
  ['reaches past its storage', () => early({ side: 3 })],
  ['wrong length', () => early({ stated: 3 })],
  ['is truncated', () => bytesOf('kinds-legacy').slice(0, -1)],
  ['truncated or damaged zip', () => bytesOf('kinds').slice(0, -30)],
  ['fails its checksum', async () => bytesOf('kinds').replace((await firstFloats()).slice(0, 4), 'oops')],
  ['did not write', () => bytesOf('kinds').replaceAll('data.pkl', 'data.txt')],
  ['TorchScript', () => bytesOf('script')],
  ['cut short', () => legacy('X\xff\xff\xff\x7f')],
  ['too much besides tensors', () => legacy('('.repeat(1_000_001))],
  [
    'too much besides tensors',
    () =>
      legacy(`ccollections\nOrderedDict\nq\x00(${'N'.repeat(10_000)}t\x85q\x01${'h\x00h\x01R'.repeat(101)}`),
  ],
  ['nor one that `torch.save` wrote', () => '\x80\x02}.'],
  ['tar archive', () => `${'\0'.repeat(257)}ustar`],
  ['HTML page', () => '<!doctype html>'],
])('refuses a file with "%s"', async (message, make) => {
  const failure = read(await make());
  await expect(failure).rejects.toThrow(`Cannot read weights ${scratch}: `);
  await expect(failure).rejects.toThrow(message);
});

test.each(['kinds-legacy', 'checkpoint-legacy', 'kinds-unchecked', 'kinds-deflated'])(
  'a damaged %s.pt gives sound tensors or an error of its own',
  async (name) => {
    const [whole, random] = [readFileSync(fixture(`${name}.pt`)), new Random(0, name)];
    const below = (limit: number) => Math.floor(random.next() * limit);
    const outcomes = new Set();
    for (let trial = 0; trial < Number(process.env.DET_FUZZ_TRIALS ?? 150); trial++) {
      const bytes = Buffer.from(whole.subarray(0, trial % 10 ? undefined : below(whole.length)));
      for (let changes = 1 + below(3); changes > 0; changes--) {
        bytes[below(bytes.length)] = trial % 2 ? below(256) : whole[below(whole.length)];
      }
      const result = await read(bytes).catch((error) => error);
      outcomes.add(result instanceof Error);
      if (result instanceof Error) {
        expect(result.cause.name, `trial ${trial}: ${result.message}`).toBe('Error');
        expect(result.message, `trial ${trial}`).toMatch(/\. [A-Z].*\.$/s);
      } else {
        for (const { shape, data } of result.tensors.values()) expect(data).toHaveLength(sizeOf(shape));
      }
    }
    expect(outcomes.size).toBe(2);
  },
);
