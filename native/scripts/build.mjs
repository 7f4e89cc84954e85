// Builds the addon for this machine. Usage, in the package: build.mjs
import { spawnSync } from 'node:child_process';
import { buildAddon, zigSettings } from './cmake.mjs';

/** MSVC has no vector extensions, and MinGW's GCC misaligns vectors on the stack. */
function windowsSettings() {
  if (spawnSync('zig', ['version']).error || spawnSync('ninja', ['--version']).error) {
    console.error(
      'On Windows det builds with Zig 0.15 and Ninja. Install them, and open a new terminal:\n' +
        '  winget install zig.zig --version 0.15.2\n  winget install Ninja-build.Ninja',
    );
    process.exit(1);
  }
  return zigSettings('zig', 'x86_64-windows-gnu');
}

buildAddon('build', process.platform === 'win32' ? windowsSettings() : {});
