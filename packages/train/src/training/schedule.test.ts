import fc from 'fast-check';
import { expect, test } from 'vitest';
import { rateShare, scheduleEpochs, scheduleSeconds } from './schedule.ts';

test('the rate rises to its peak and then only falls', () => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 30 }), fc.integer({ min: 1, max: 40 }), (epochs, stepsPerEpoch) => {
      const schedule = scheduleEpochs(epochs, stepsPerEpoch);
      const shares = Array.from({ length: schedule.steps }, (_, step) => rateShare(schedule, step));
      const [rise, fall] = [shares.slice(0, schedule.warmupSteps), shares.slice(schedule.warmupSteps)];
      expect(rise).toEqual(rise.toSorted((a, b) => a - b));
      expect(rise.at(-1)).toBe(1);
      expect(fall).toEqual(fall.toSorted((a, b) => b - a));
      expect(Math.min(...shares)).toBeGreaterThan(0);
    }),
    { seed: 1 },
  );
});

test('a timed schedule fills its time, validations included, and does not pass it', () => {
  const between = (min, max) => fc.double({ min, max, noNaN: true });
  fc.assert(
    fc.property(between(100, 1e5), between(0.01, 5), between(0.1, 50), (seconds, step, validation) => {
      const { steps, validateEvery } = scheduleSeconds(seconds, { step, validation }, 20, 50);
      const validations = Math.ceil(steps / validateEvery) - Math.floor(20 / validateEvery);
      const planned = (steps - 20) * step + validations * validation;
      expect(planned).toBeLessThanOrEqual(seconds * (1 + 1e-9));
      expect(planned).toBeGreaterThan(0.9 * seconds);
    }),
    { seed: 1 },
  );
});
