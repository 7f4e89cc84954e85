import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { workspace } from './fixtures/det.ts';

const { path } = workspace();

/** Runs `script` on the built packages. `interrupt` is work that sends this process a signal, and takes `ms` more. */
function runScript(script) {
  const prelude = `
    import { writeFileSync } from 'node:fs';
    import { setTimeout } from 'node:timers/promises';
    import { replaceAtomically, withStagingFolder } from '@det/core/internal';
    const interrupt = (name, ms = 60_000) => process.kill(process.pid, name) && setTimeout(ms);`;
  const cwd = fileURLToPath(new URL('..', import.meta.url));
  return spawnSync(process.execPath, ['--input-type=module', '-e', prelude + script], { cwd });
}

test.each(['SIGINT', 'SIGTERM', 'SIGHUP'])(
  '%s ends the process, and leaves no partial file or folder',
  (name) => {
    const folder = JSON.stringify(path(name));
    const { signal } = runScript(`
    await withStagingFolder(${folder}, (staging) => {
      writeFileSync(staging + '/labels.json', '');
      return replaceAtomically(${folder} + '/m.onnx', () => interrupt('${name}'));
    });`);
    expect([signal, readdirSync(path(name))]).toEqual([name, []]);
  },
);

test("a program's own listener still decides, and its write finishes", () => {
  const { status } = runScript(`
    process.once('SIGINT', () => (process.exitCode = 7));
    await replaceAtomically(${JSON.stringify(path('gentle/last'))}, () => interrupt('SIGINT', 100));`);
  expect([status, readdirSync(path('gentle'))]).toEqual([7, ['last']]);
});
