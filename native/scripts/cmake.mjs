import { spawnSync } from 'node:child_process';
import { availableParallelism } from 'node:os';
import { fileURLToPath } from 'node:url';

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

function cmake(...args) {
  const { error, status } = spawnSync('cmake', args, { stdio: 'inherit' });
  if (error) console.error(`Building det needs CMake 3.20 or newer on the PATH (${error.code}).`);
  if (status !== 0) process.exit(1);
}

/** The settings that compile for one of Zig's targets. */
export const zigSettings = (zig, target) => ({
  CMAKE_GENERATOR: 'Ninja',
  CMAKE_TOOLCHAIN_FILE: here('zig.cmake'),
  DET_ZIG: zig.replaceAll('\\', '/'),
  DET_ZIG_TARGET: target,
});

/** Builds the addon as `folder`/Release/det.node, and whatever else CMake's `settings` turn on. A failure exits. */
export function buildAddon(folder, settings = {}) {
  const definitions = Object.entries(settings).map(([name, value]) => `-D${name}=${value}`);
  cmake('-S', here('..'), '-B', folder, '--log-level=WARNING', '-DDET_ADDON=ON', ...definitions);
  cmake(
    '--build',
    folder,
    '--parallel',
    process.env.CMAKE_BUILD_PARALLEL_LEVEL || `${availableParallelism()}`,
  );
}
