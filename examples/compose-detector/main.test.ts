import { execFile } from 'node:child_process';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';

const built = fileURLToPath(new URL('../dist/compose-detector/main.js', import.meta.url));

test('a composed detector learns, and still detects once it is saved and loaded', async () => {
  const cwd = await mkdtemp(join(tmpdir(), 'det-compose-'));
  onTestFinished(() => rm(cwd, { recursive: true }));
  const { stdout } = await promisify(execFile)(process.execPath, [built], { cwd });
  expect(Number(/AP50 on unseen scenes: (\S+)/.exec(stdout)[1])).toBeGreaterThan(0.25);
});
