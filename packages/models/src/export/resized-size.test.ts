import { buildModel, type Input, Lowering } from '@det/core/onnx';
import fc from 'fast-check';
import { InferenceSession, Tensor } from 'onnxruntime-node';
import { expect, test } from 'vitest';
import { imagenetNormalisation, resizedSize } from '../network/preprocessing.ts';
import { fitInside } from './resized-size.ts';

const input: Input = { kind: 'input', name: 'original', type: 'i64', shape: [2] };

// In a ratio of small numbers, both sides should often come out whole.
const part = fc.integer({ min: 1, max: 8 });
const sizes = fc.oneof(
  fc.tuple(part, part, fc.integer({ min: 1, max: 2000 })).map(([a, b, times]) => [a * times, b * times]),
  fc.tuple(fc.integer({ min: 1, max: 1e6 }), fc.integer({ min: 1, max: 200 })),
);

test.each([{ size: 640 }, { size: 512 }, { size: 96 }, { size: 1333, shorterSide: 800 }, { size: 16_383 }])(
  "%j gives det's size, also where float64 falls a pixel short",
  async (own) => {
    const preprocessing = { ...imagenetNormalisation, fit: 'inside', antialias: true, ...own } as const;
    const outputs = [{ ...input, name: 'resized' }];
    const plan = {
      name: 'size',
      inputs: [input],
      outputs,
      cases: [[fitInside(input, preprocessing)]],
      metadata: {},
    };
    const session = await InferenceSession.create(await buildModel(new Lowering(), plan), {
      intraOpNumThreads: 1,
    });
    let short = 0;
    for (const [height, width] of fc.sample(sizes, { seed: 1, numRuns: 1500 })) {
      const { resized } = await session.run({ original: new Tensor('int64', [height, width], [2]) });
      const expected = resizedSize({ width, height }, preprocessing);
      expect([...resized.data].map(Number), `${width}×${height}`).toEqual([expected.height, expected.width]);
      if (Math.max(expected.width, expected.height) === own.size - 1) short++;
    }
    expect(short).toBeGreaterThan(0);
    await session.release();
  },
);
