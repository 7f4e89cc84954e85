// Compiles the code that only other platforms use, without optimising or linking. It is quick enough for every commit.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { platforms } from '../pack/platforms.mjs';
import { zig } from '../pack/toolchains.mjs';
import { scratchFolder } from '../parts/scratch.mjs';

const cwd = fileURLToPath(new URL('../../native', import.meta.url));
const object = join(scratchFolder('compile'), 'out.o');
const threads = ['cpu/device.cc', 'cpu/processor.cc'];
const sources = {
  'linux-arm64': [
    'cpu/processor.cc',
    'cpu/convolution/depthwise.cc',
    'cpu/convolution/format.cc',
    'cpu/quantized/convolution.cc',
  ],
  'linuxmusl-x64': ['runtime/system/posix.cc', ...threads],
  'darwin-arm64': ['runtime/system/posix.cc', ...threads],
  'win32-x64': ['runtime/system/windows.cc', 'runtime/buffer.cc', 'runtime/ranks.cc', ...threads],
};
const common = ['-std=c++20', '-O0', '-g0', '-fno-sanitize=undefined', '-I.', '-Icpu', '-DDET_LANES=4'];
const neon = ['-mcpu=baseline+dotprod', '-DDET_ARM_DOTS', '-DDET_ARM_PAIRS'];

for (const [name, files] of Object.entries(sources)) {
  const { target, cpu } = platforms[name];
  const flags = ['-target', target, ...common, ...(cpu === 'arm64' ? neon : [])];
  for (const file of files)
    execFileSync(zig(), ['c++', ...flags, '-c', file, '-o', object], { cwd, stdio: 'inherit' });
  console.log(`ok ${files.length} files compile for ${name}`);
}
