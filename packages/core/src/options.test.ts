import { expect, test } from 'vitest';
import { z } from 'zod';
import { parseOptions } from './options.ts';

const schema = z.object({
  threshold: z.number().min(0).max(1).default(0.5),
  epochs: z.int().positive().optional(),
  device: z.enum(['cpu', 'cuda']).optional(),
  size: z.union([z.number(), z.literal('auto')]).optional(),
  classes: z.array(z.string()).min(1).optional(),
  anchors: z.strictObject({ count: z.number().refine((n) => n % 2 === 0, 'an even number') }).optional(),
});

test('fills in defaults', () => {
  expect(parseOptions(schema, { epochs: 2 }, 'detect')).toEqual({ threshold: 0.5, epochs: 2 });
});

test.each([
  [{ threshold: 50 }, 'expected a number of at most 1 for threshold but received 50'],
  [{ threshold: '1' }, "expected a number for threshold but received '1'"],
  [{ threshold: NaN }, 'expected a number for threshold but received NaN'],
  [{ epochs: 0 }, 'expected a number above 0 for epochs but received 0'],
  [{ epochs: 1.5 }, 'expected an integer for epochs but received 1.5'],
  [{ device: 'tpu' }, "expected one of 'cpu', 'cuda' for device but received 'tpu'"],
  [{ size: true }, "expected a number or 'auto' for size but received true"],
  [{ classes: [] }, 'expected a length of at least 1 for classes but received []'],
  [{ classes: ['a', 7] }, 'expected a string for classes[1] but received 7'],
  [{ anchors: { count: 3 } }, 'expected an even number for anchors.count but received 3'],
  [{ anchors: { cuont: 2 } }, 'unknown option anchors.cuont'],
  [
    { treshold: 1 },
    'unknown option treshold; the options are threshold, epochs, device, size, classes, anchors',
  ],
  [null, 'expected an object for the options but received null'],
])('explains %j', (value, message) => {
  expect(() => parseOptions(schema, value, 'detect')).toThrow(
    expect.objectContaining({ code: 'bad-option', message: `detect: ${message}` }),
  );
});
