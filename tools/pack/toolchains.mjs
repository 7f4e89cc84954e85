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

const fromConda = (name, ...packages) =>
  installed(name, (folder) =>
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

/** The GCC that Debian 12 has, but linking against an old glibc. */
export function gccForOldGlibc() {
  const packages = ['gxx_impl_linux-64=12', `sysroot_linux-64=${oldestGlibc}`];
  return join(fromConda(`gcc-12-glibc-${oldestGlibc}`, ...packages), 'bin/x86_64-conda-linux-gnu-g++');
}

/** Signs a Mach-O file for x64 ad hoc, in place. Zig's linker signs only those for Arm. */
export function signAdHoc(file) {
  const prefix = fromConda('sigtool-0.1.3', 'sigtool-codesign=0.1.3', 'cctools_impl_osx-64=1030.6.3');
  const allocate = join(prefix, 'bin/x86_64-apple-darwin13.4.0-codesign_allocate');
  execFileSync(join(prefix, 'bin/sigtool-codesign'), ['--force', '--sign', '-', file], {
    env: { ...process.env, CODESIGN_ALLOCATE: allocate },
  });
}
