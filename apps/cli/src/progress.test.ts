import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { withProgress } from './progress.ts';

afterEach(() => vi.useRealTimers());

/** What ten minutes of updates, one a second, write to stderr. */
async function written(isTTY) {
  vi.useFakeTimers();
  const { stderr } = process;
  const before = stderr.isTTY;
  stderr.isTTY = isTTY;
  const write = vi.spyOn(stderr, 'write').mockReturnValue(true);
  onTestFinished(() => {
    stderr.isTTY = before;
    write.mockRestore();
  });
  await withProgress(async (progress) => {
    for (let second = 0; second < 600; second++) {
      progress.show(second / 600, `step ${second}`);
      vi.advanceTimersByTime(1000);
    }
  });
  expect(vi.getTimerCount()).toBe(0);
  return write.mock.calls.map(([chunk]) => chunk).join('');
}

test('a log gets a few plain lines', async () => {
  const log = await written(false);
  expect(log).toMatch(/^( +\d+% {2}step \d+\n){10,15}$/);
});

test('a terminal gets one bar, redrawn in place', async () => {
  const screen = await written(true);
  expect(screen).toContain('[========--------]  50%  step 300');
  expect(screen).not.toContain('\n');
});
