// Builds the addon for any platform of the release, on Linux x64.
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { buildAddon, zigSettings } from '../../native/scripts/cmake.mjs';
import { platforms } from './platforms.mjs';
import { gccForOldGlibc, signAdHoc, zig } from './toolchains.mjs';

const builds = fileURLToPath(new URL('../../native/build-platforms', import.meta.url));

/** Old systems have an old libstdc++ too, so the addon brings what it uses of its own. */
const gccSettings = () => ({
  CMAKE_GENERATOR: 'Ninja',
  CMAKE_CXX_COMPILER: gccForOldGlibc(),
  CMAKE_SHARED_LINKER_FLAGS: '-static-libstdc++ -Wl,--gc-sections -s',
});

/** Gives the build's folder. With `tests`, that also holds the kernel tests, built from the addon's own objects. */
export function crossBuild(name, { tests = false } = {}) {
  if (process.platform !== 'linux' || process.arch !== 'x64')
    throw new Error('Only a Linux x64 machine builds for all platforms.');
  const { target } = platforms[name];
  const folder = join(builds, name);
  console.log(`Building for ${name}`);
  buildAddon(folder, {
    ...(target ? zigSettings(zig(), target) : gccSettings()),
    DET_NVCC: 'none',
    DET_TESTS: tests,
    ...(tests && { FETCHCONTENT_SOURCE_DIR_GOOGLETEST: '/usr/src/googletest' }),
  });
  if (name === 'darwin-x64') signAdHoc(join(folder, 'Release/det.node'));
  return folder;
}

/** What an addon's README says of the compiler's libraries inside it. Of those, only MinGW's asks for a notice. */
export function runtimeNotice(name) {
  const { os, target } = platforms[name];
  if (!target) return "It contains parts of libstdc++, under GCC's Runtime Library Exception.";
  const llvm = "It contains parts of LLVM's C++ runtime, under Apache-2.0 with LLVM's exception.";
  if (os !== 'win32') return llvm;
  const licence = readFileSync(join(dirname(zig()), 'lib/libc/mingw/COPYING'), 'utf8');
  return `${llvm} It also contains parts of MinGW-w64's runtime:\n\n\`\`\`\n${licence}\`\`\``;
}
