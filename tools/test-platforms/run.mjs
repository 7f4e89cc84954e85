// Checks a release's addons on Debian for x64: reads each binary, and runs the kernel tests and det itself for those
// that can be emulated. It leaves in dist what use.mjs and the kernel tests need on real machines.
// Usage, after `pnpm pack:all --all-platforms`: run.mjs [PLATFORM…] [--skip-kernels]
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync, readdirSync, rmSync } from 'node:fs';
import { join, relative } from 'node:path';
import { parseArgs } from 'node:util';
import { crossBuild } from '../pack/cross-build.mjs';
import { platforms } from '../pack/platforms.mjs';
import { scratchFolder } from '../parts/scratch.mjs';
import { writeSample } from '../test-install/sample.mjs';
import { checkBinary } from './binaries.mjs';
import { aptInstall, emulators } from './emulators.mjs';
import { sampleFolder, usePlatform } from './use.mjs';

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: { 'skip-kernels': { type: 'boolean' } },
});
const chosen = positionals.length > 0 ? positionals : Object.keys(platforms);
assert(
  chosen.every((name) => name in platforms),
  `The platforms are ${Object.keys(platforms).join(', ')}.`,
);
const dist = join(sampleFolder, '..');
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));

function unpackAddon(name) {
  const file = readdirSync(join(dist, 'tarballs')).find((each) => each.startsWith(`det-native-${name}-`));
  assert(file, `${name} is not packed. Run \`pnpm pack:all --all-platforms\` first.`);
  const folder = scratchFolder('addon');
  execFileSync('tar', ['-C', folder, '-xf', join(dist, 'tarballs', file)]);
  return join(folder, 'package/det.node');
}

/** The kernel tests of Linux x64 are those of `pnpm test:native`. */
function testKernels(name, emulator) {
  const file = platforms[name].os === 'win32' ? 'det_tests.exe' : 'det_tests';
  const program = join(dist, 'kernel-tests', name, file);
  cpSync(join(crossBuild(name, { tests: true }), 'tests', file), program);
  if (!emulator) return;
  const [launcher, ...args] = [...emulator.launcher, program, '--gtest_brief=1'];
  execFileSync(launcher, args, { env: { ...process.env, ...emulator.env }, stdio: 'inherit' });
  console.log(`ok ${name} passes the kernel tests`);
}

aptInstall('llvm', 'googletest');
rmSync(sampleFolder, { recursive: true, force: true });
await writeSample(sampleFolder, { precision: 'f32', nameOf: (photo) => relative(sampleFolder, photo) });
for (const name of chosen) {
  checkBinary(name, unpackAddon(name));
  const emulator = emulators[name]?.();
  if (platforms[name].target && !flags['skip-kernels']) testKernels(name, emulator);
  if (emulator) await usePlatform(name, emulator);
  else console.log(`skipped running ${name}: only a Mac can`);
}
