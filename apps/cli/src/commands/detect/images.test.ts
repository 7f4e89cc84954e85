import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { drawDetections } from '@det/models';
import { expect, test } from 'vitest';
import { jsonLines, smallModel, workspace } from '../../fixtures/det.ts';

const { det, path } = workspace();

/** Two frames of one pixel. */
const frame = '2c0000000001000100000202440100';
const animation = Buffer.from(`47494638396101000100800000000000ffffff${frame}${frame}3b`, 'hex');

test('every picture in a folder is detected in or named', async () => {
  await (await smallModel(['cat'])).save(path('m.safetensors'));
  const data = Uint8Array.from({ length: 64 * 64 * 3 }, (_, at) => at * at);
  await drawDetections({ data, width: 64, height: 64 }, [], path('whole.jpg'));
  const jpeg = await readFile(path('whole.jpg'));
  const files = {
    'a.mpo': Buffer.concat([jpeg, jpeg]),
    'b.jpg': Buffer.concat([jpeg.subarray(0, jpeg.length / 2), jpeg.subarray(-2)]),
    'c.gif': animation,
    'd.ppm': 'P6 1 1 255 abc',
    'e.NEF': '',
    'out/f.png': '',
  };
  mkdirSync(path('photos/out'), { recursive: true });
  for (const [name, content] of Object.entries(files)) writeFileSync(path('photos', name), content);
  const { code, stdout, stderr } = await det(
    'detect photos --model m.safetensors --threshold 1 --json --out photos/out',
  );
  expect(jsonLines(stdout)).toMatchObject([
    { source: 'photos/a.mpo' },
    { source: 'photos/b.jpg', damaged: true },
    { source: 'photos/c.gif', pages: 2 },
  ]);
  expect(stderr.match(/^(warning|error): .*/gm)).toEqual(
    [
      /^warning.*e\.NEF.*passed over/,
      /^warning.*f\.png.*--out/,
      /^error.*b\.jpg.*damaged/,
      /^warning.*c\.gif.*2 pages/,
      /^error.*d\.ppm.*Netpbm/,
    ].map((line) => expect.stringMatching(line)),
  );
  expect([code, readdirSync(path('photos/out')).length]).toEqual([1, 4]);
});
