import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';

test("a loop of the user's own learns", () => {
  const cwd = mkdtempSync(join(tmpdir(), 'det-loop-'));
  const script = fileURLToPath(new URL('../dist/own-loop/main.js', import.meta.url));
  const { stdout } = spawnSync(process.execPath, [script], { cwd, encoding: 'utf8' });
  rmSync(cwd, { recursive: true });
  expect(Number(/AP50 on unseen scenes: (\S+)/.exec(stdout)[1])).toBeGreaterThan(0.15);
});
