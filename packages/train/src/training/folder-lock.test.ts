import { spawnSync } from 'node:child_process';
import { accessSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { writeFolder } from '../data/fixtures/scratch-dataset.ts';
import { lockFolder } from './folder-lock.ts';
import { lockInKernel } from './kernel-lock.ts';

vi.mock('node:fs', async (importOriginal) => {
  const real = await importOriginal();
  return { ...real, accessSync: vi.fn(real.accessSync) };
});

/** The lock of a process with our id and host name, in another container. */
const twinsLock = (scope) => `${process.pid} ${hostname()} pid:[1] ${scope}`;

test("without the kernel's lock, another container's run holds the folder while it touches its lock", async () => {
  const folder = await writeFolder({ '.lock': twinsLock('-') });
  expect(() => lockFolder(folder)).toThrow(`Process ${process.pid} in another container is training`);
  utimesSync(join(folder, '.lock'), 0, 0);
  lockFolder(folder)();
});

test.skipIf(process.platform !== 'linux' || spawnSync('flock').error)(
  "with it, another container's run holds the folder exactly as long as it lives",
  async () => {
    const folder = await writeFolder({});
    const [lock, twin] = [join(folder, '.lock'), lockInKernel(folder)];
    writeFileSync(lock, twinsLock(twin.scope));
    utimesSync(lock, 0, 0);
    expect(() => lockFolder(folder)).toThrow('in another container is training');
    twin.release();
    writeFileSync(lock, twinsLock(twin.scope));
    const release = lockFolder(folder);
    expect(readFileSync(lock, 'utf8')).not.toBe(twinsLock(twin.scope));
    release();
  },
);

test('a folder that cannot be made is refused with the cause', async () => {
  const folder = await writeFolder({ file: '' });
  expect(() => lockFolder(join(folder, 'file/runs/first'))).toThrow('a file where a folder should be');
  accessSync.mockImplementationOnce(() => {
    throw Object.assign(new Error('read-only'), { code: 'EROFS' });
  });
  expect(() => lockFolder(join(folder, 'runs/first'))).toThrow('read-only file system (EROFS)');
});
