// The compilers of a release. Each is installed under .cache/toolchains when it is first asked for.
import { execFileSync } from 'node:child_process';
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { oldestGlibc } from './platforms.mjs';

const cache = fileURLToPath(new URL('../../.cache/toolchains', import.meta.url));

/** Runs one of the installers, which must be on the PATH. */
export function runInstaller(program, ...args) {
  try {
    execFileSync(program, args, { stdio: ['ignore', 'inherit', 'inherit'] });
  } catch (cause) {
    if (cause.code !== 'ENOENT') throw cause;
    throw new Error(`This needs ${program} on the PATH. docs/install.md lists the tools of a release.`);
  }
}

/** The folder `name` in the cache, which `install` fills unless it has done so to the end before. */
export function installed(name, install) {
  const folder = join(cache, name);
  const mark = join(folder, '.installed');
  if (existsSync(mark)) return folder;
  rmSync(folder, { recursive: true, force: true });
  install(folder);
  writeFileSync(mark, '');
  return folder;
}

export const pipInstall = (folder, ...args) =>
  runInstaller('python3', '-m', 'pip', 'install', '--quiet', '--no-compile', '--target', folder, ...args);

export const zig = () =>
  join(
    installed('zig-0.15.2', (folder) => pipInstall(folder, 'ziglang==0.15.2')),
    'ziglang/zig',
  );

/** The GCC that Debian 12 has, but linking against an old glibc. */
export function gccForOldGlibc() {
  const packages = ['gxx_impl_linux-64=12', `sysroot_linux-64=${oldestGlibc}`];
  const prefix = installed(`gcc-12-glibc-${oldestGlibc}`, (folder) =>
    runInstaller(
      'micromamba',
      'create',
      '--quiet',
      '--yes',
      '--prefix',
      folder,
      '-c',
      'conda-forge',
      ...packages,
    ),
  );
  return join(prefix, 'bin/x86_64-conda-linux-gnu-g++');
}
