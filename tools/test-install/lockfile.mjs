// Installs a project from its lockfile alone, as a colleague on another system does.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { cpSync, readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { promisify } from 'node:util';
import { installFlags } from '../pack/platforms.mjs';

const fromLockfile = { npm: ['ci'], pnpm: ['install', '--frozen-lockfile'] };
const others = ['darwin-arm64', 'win32-x64'];

/** The platforms whose addons are installed in a project, in npm's layout or in pnpm's. */
function addonsIn(project, manager) {
  const names = readdirSync(join(project, 'node_modules', manager === 'npm' ? '@det' : '.pnpm'));
  return names.flatMap((name) => /^(?:@det\+)?(?:native|cuda)-(\w+-\w+)/.exec(name)?.[1] ?? []);
}

/** Each must get its own addon, if that is among the `tarballs`, and no other. Gives a line for each. */
export async function checkLockfile(manager, tarballs, { cwd, ...options }) {
  const lines = [];
  for (const name of others) {
    const clone = `${cwd}-${name}`;
    cpSync(cwd, clone, { recursive: true, filter: (path) => basename(path) !== 'node_modules' });
    const args = [...fromLockfile[manager], ...installFlags(name)];
    await promisify(execFile)(manager, args, { ...options, cwd: clone });
    const isPacked = readdirSync(tarballs).some((file) => file.startsWith(`det-native-${name}-`));
    assert.deepEqual(addonsIn(clone, manager), isPacked ? [name] : [], `the binaries in ${basename(clone)}`);
    const addon = isPacked ? 'its own addon' : 'no addon, as none was packed for it';
    lines.push(`ok ${basename(cwd)}'s lockfile installs for ${name}, with ${addon}`);
  }
  return lines;
}
