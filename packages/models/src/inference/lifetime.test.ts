// Each case runs the built packages in a process of its own, where a crash or a hang shows as an exit code.
import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';

async function outputOf(...args: string[]): Promise<string> {
  const options = { cwd: new URL('../..', import.meta.url), timeout: 100_000 };
  const { stdout, stderr } = await promisify(execFile)(process.execPath, args, options);
  return (stdout + stderr).trim();
}

/** Defines `open()`, which loads det and gives a function that detects in a PNG and counts what it finds. */
const prelude = `
  async function open() {
    const { createDetector } = await import('${new URL('../../dist/index.js', import.meta.url)}');
    const config = { stemChannels: 4, channels: 8, depth: 1 };
    const detector = await createDetector('retinanet-resnet18-fpn', { classes: ['a'], size: 64, weights: 'none', config });
    const create = { width: 150, height: 150, channels: 3, background: 'teal' };
    const image = await require('sharp')({ create }).png().toBuffer();
    return async (tile) => (await detector.detect(image, { threshold: 0, maxDetections: 5, tile })).detections.length;
  }`;

/** A worker that answers once, and then detects until it is terminated. */
const worker = `${prelude}
  open().then(async (count) => {
    require('node:worker_threads').parentPort.postMessage(await count());
    for (;;) await Promise.all([count(true), count(), count(), count()]);
  });`;

test.each([
  ['nothing', ''],
  [
    'sharp',
    "await require('sharp')(Buffer.alloc(3), { raw: { width: 1, height: 1, channels: 3 } }).png().toBuffer();",
  ],
  // A session that fails to open has still started the runtime, and thrown a C++ exception through it.
  [
    'onnxruntime-node',
    "await require('onnxruntime-node').InferenceSession.create(Buffer.alloc(9)).catch(() => {});",
  ],
])(
  'with %s loaded first, busy workers can be terminated, and the process exits by itself',
  async (_, first) => {
    const script = `${prelude}
    async function startAndStop(delay) {
      const worker = new (require('node:worker_threads').Worker)(${JSON.stringify(worker)}, { eval: true });
      const [count] = await require('node:events').once(worker, 'message');
      await require('node:timers/promises').setTimeout(delay);
      await worker.terminate();
      return count;
    }
    (async () => {
      ${first}
      const before = await startAndStop(3);
      const count = await open();
      console.log([before, await count(), await startAndStop(60), await count(true)].join());
    })();`;
    expect(await outputOf('-e', script)).toBe('5,5,5,5');
  },
);

test('memory stays flat over calls on images of all sizes', async () => {
  const script = fileURLToPath(new URL('../../../../tools/checks/memory.mjs', import.meta.url));
  expect((await outputOf('--expose-gc', script, '800', '64')).match(/^ok /gm)).toHaveLength(3);
});

test("disposing gives back a detector's memory while it is still referred to", async () => {
  const script = `(async () => {
    const { createDetector } = await import('${new URL('../../dist/index.js', import.meta.url)}');
    const detector = await createDetector('centernet-resnet18', { classes: ['a'], size: 64, weights: 'none' });
    await detector.detect({ width: 64, height: 64, data: new Uint8Array(3 * 64 * 64) });
    const bytes = [...detector.network.variables().values()].reduce((sum, { size }) => sum + 4 * size, 0);
    await require('node:timers/promises').setTimeout(50);
    const before = process.memoryUsage.rss();
    detector.dispose();
    console.log((before - process.memoryUsage.rss()) / bytes);
  })();`;
  expect(Number(await outputOf('-e', script))).toBeGreaterThan(1.2);
});
