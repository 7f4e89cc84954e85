import { loadDetector } from '@det/models';
import { expect, test } from 'vitest';
import { smallModel, workspace } from './fixtures/det.ts';

const { path, start } = workspace();

test('a detector knows its device, and serve names it on stderr', async () => {
  await (await smallModel(['a'])).save(path('m.safetensors'));
  expect((await loadDetector(path('m.safetensors'), { device: 'cpu' })).device).toBe('cpu');
  const { child, ended } = start('serve --model m.safetensors --port 0 --device cpu --threads 1');
  child.stdout.once('data', () => child.kill());
  expect((await ended).stderr).toMatch(/^Device: cpu \(1 thread\)\n/);
});
