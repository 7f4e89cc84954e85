import { tmpdir } from 'node:os';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { watchDiskSpace } from './disk-space.ts';

const files = [fileURLToPath(import.meta.url)];

test('features that cannot fit are refused after 16 images, and ones that fit are not', async () => {
  const [few, countless] = [20, 1e18].map((images) => watchDiskSpace(tmpdir(), images));
  for (let image = 0; image < 20; image++) await few(files);
  for (let image = 0; image < 15; image++) await countless(files);
  await expect(countless(files)).rejects.toThrow(/need about \d+\.\d GB more.*is free.*`resume`/);
});
