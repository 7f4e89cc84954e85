// Finds the binaries. A build from source leaves them in this package, and an install in packages beside it.
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { packageFolder } from './package-folder.ts';
import { platform } from './platform.ts';

const require = createRequire(import.meta.url);
const addonPackage = `@det/native-${platform}`;
const buildFolder = join(packageFolder, 'build/Release');

/** The path of `file` in the build or else in the package `name`. If neither has it, the path in the build. */
function locate(file: string, name: string): string {
  const built = join(buildFolder, file);
  try {
    return existsSync(built) ? built : join(dirname(require.resolve(`${name}/package.json`)), file);
  } catch {
    return built;
  }
}

/** The path of a binary that comes with the addon. It may not exist. */
export const binaryPath = (file: string): string => locate(file, addonPackage);

/** The addon's own path. */
export const builtAddon: string = binaryPath('det.node');

/** The path of the CUDA plug-in, which exists if the build found nvcc or its own package is installed. */
export const builtCudaPlugin: string = locate('det_cuda.so', `@det/cuda-${platform}`);

/** Where the build leaves the MPI plug-in, if it found mpicc. */
export const builtMpiPlugin: string = binaryPath('det_mpi.so');

/** The one file that `mpicc` needs to build the plug-in for another MPI. */
export const mpiPluginSource: string = join(packageFolder, 'mpi/plugin.c');

function explain(file: string, { message }: Error): string {
  const build = 'Build it with `npx --yes pnpm@10 build` in a clone, which needs CMake and a C++20 compiler.';
  if (existsSync(file)) return `${message.split('\n')[0]}. ${build}`;
  return (
    `it is not built, and ${addonPackage} is not installed. Install det again on this machine, with its ` +
    "optional dependencies. A build that traces files must be told of it, as by Next.js's `outputFileTracingIncludes`. " +
    `If there is no such package: ${build}`
  );
}

/** The addon's exports. It throws, with the remedy, if the addon is missing or does not suit this system. */
export function loadAddon(): unknown {
  const file = binaryPath('det.node');
  try {
    return require(file);
  } catch (cause) {
    const reason = explain(file, cause as Error);
    throw new Error(`det's native addon did not load on ${platform}: ${reason}`, { cause });
  }
}
