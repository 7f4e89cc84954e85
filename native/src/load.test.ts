import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { addon } from './addon.ts';
import { binaryPath } from './load.ts';
import { platform } from './platform.ts';

/** A project that has @det/native as it is published, without its build folder. */
function project() {
  const cwd = realpathSync(mkdtempSync(join(tmpdir(), 'det-load-')));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const scope = join(cwd, 'node_modules/@det');
  for (const name of ['package.json', 'dist']) {
    cpSync(new URL(`../${name}`, import.meta.url), join(scope, 'native', name), { recursive: true });
  }
  const dependency = new URL('../node_modules/detect-libc', import.meta.url);
  cpSync(realpathSync(dependency), join(scope, '../detect-libc'), { recursive: true });
  return {
    /** Adds an empty package, and gives the path of `file` in it. */
    add(name: string, file: string) {
      mkdirSync(join(scope, name));
      writeFileSync(join(scope, name, 'package.json'), '{}');
      return join(scope, name, file);
    },
    /** What the package offers there, or why it does not load. */
    load(before = '') {
      const script = `${before}; import('@det/native').then(
        ({ addon, builtCudaPlugin }) => ({ cpuPaths: addon.cpuPaths, builtCudaPlugin }),
        ({ message }) => ({ message }),
      ).then((found) => console.log(JSON.stringify(found)))`;
      return JSON.parse(spawnSync(process.execPath, ['-e', script], { cwd, encoding: 'utf8' }).stdout);
    },
  };
}

test('the addon and the CUDA plug-in are found in their packages', () => {
  const { add, load } = project();
  cpSync(binaryPath('det.node'), add(`native-${platform}`, 'det.node'));
  const builtCudaPlugin = add(`cuda-${platform}`, 'det_cuda.so');
  expect(load()).toEqual({ cpuPaths: addon.cpuPaths, builtCudaPlugin });
});

test('a missing platform package is named', () => {
  expect(project().load().message).toMatch(`@det/native-${platform} is not installed`);
});

test("a binary that does not load gives the system's reason", () => {
  const { add, load } = project();
  const file = add(`native-${platform}`, 'det.node');
  writeFileSync(file, 'not a library');
  expect(load().message).toMatch(/det\.node.*\. Build it/);
});

test('musl has packages of its own', () => {
  const musl = `require('detect-libc').familySync = () => 'musl';
    Object.defineProperty(process, 'platform', { value: 'linux' })`;
  expect(project().load(musl).message).toMatch(`@det/native-linuxmusl-${process.arch} is not installed`);
});
