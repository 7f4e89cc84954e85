import { rename } from 'node:fs/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { renameOver } from './rename.ts';

vi.mock('node:fs/promises', () => ({ rename: vi.fn() }));
vi.mock('node:timers/promises', () => ({ setTimeout: vi.fn() }));

/** Renames on `platform`, where the first `refusals` tries fail with `code`. */
async function attempt(platform: string, code: string, refusals: number) {
  const spy = vi.spyOn(process, 'platform', 'get').mockReturnValue(platform as NodeJS.Platform);
  onTestFinished(() => spy.mockRestore());
  let tries = 0;
  vi.mocked(rename).mockImplementation(async () => {
    if (++tries <= refusals) throw { code };
  });
  const error = await renameOver('new', 'old').catch((cause) => cause);
  return { tries, code: error?.code };
}

test('on Windows a rename waits for a file that is in use, but not for ever', async () => {
  expect(await attempt('win32', 'EPERM', 3)).toEqual({ tries: 4, code: undefined });
  expect(await attempt('win32', 'EBUSY', Infinity)).toEqual({ tries: 10, code: 'EBUSY' });
});

test('any other failure is final', async () => {
  expect(await attempt('win32', 'ENOSPC', 1)).toEqual({ tries: 1, code: 'ENOSPC' });
  expect(await attempt('linux', 'EPERM', 1)).toEqual({ tries: 1, code: 'EPERM' });
});
