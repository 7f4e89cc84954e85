// Each case has a process of its own, where a crash or a hang shows as an exit code.
import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';

const binary = fileURLToPath(new URL('../build/Release/det.node', import.meta.url));

/** Defines `work(calls)`, which sums a million ones that many times on three threads, and `search()`. */
const prelude = `
  const addon = require(${JSON.stringify(binary)});
  async function work(calls) {
    const x = { dtype: 'f32', shape: [1, 1e6, 1], place: { argument: 0 } };
    const y = { dtype: 'f32', shape: [1, 1], place: { offset: 0 } };
    const call = { kernel: 'reduce', inputs: [x], outputs: [y], attributes: { maximum: 0 } };
    const program = addon.createProgram(addon.cpuPaths[0], Array(calls).fill(call), [y]);
    const sum = new Float32Array(1);
    await addon.run(program, [new Float32Array(1e6).fill(1)], [sum], 3);
    return String(sum[0]);
  }
  async function search() {
    const boxes = new Int32Array(4);
    await addon.selectiveSearch(new Uint8Array(300 * 200 * 3), 300, 200, boxes, 8);
    return boxes.join();
  }`;

async function outputOf(script: string, flags: string[] = []): Promise<string> {
  // sharp is a dependency of the core package.
  const cwd = new URL('../../packages/core', import.meta.url);
  const { stdout, stderr } = await promisify(execFile)(process.execPath, [...flags, '-e', script], {
    cwd,
    timeout: 60_000,
  });
  return (stdout + stderr).trim();
}

test('the process waits for its runs, and then exits by itself', async () => {
  expect(await outputOf(`${prelude} work(20).then(console.log)`)).toBe('1000000');
});

test('the process can exit in the middle of a run', async () => {
  expect(
    await outputOf(
      `${prelude} work(5000).then(console.log); for (let n = 0; n < 99; n++) search(); setTimeout(process.exit, 10)`,
    ),
  ).toBe('');
});

test('a run keeps its program and its arrays from the garbage collector', async () => {
  const script = `${prelude} Promise.all([work(100), work(1)]).then((sums) => console.log(...sums)); gc(); setImmediate(gc)`;
  expect(await outputOf(script, ['--expose-gc'])).toBe('1000000 1000000');
});

test('the process waits for its searches, which keep their arrays from the garbage collector', async () => {
  const script = `${prelude} Promise.all([0, 1, 2].map(search)).then((all) => console.log(...all)); gc()`;
  expect(await outputOf(script, ['--expose-gc'])).toBe('0,0,300,200 0,0,300,200 0,0,300,200');
});

test.each(['before', 'after'])(
  'workers can be terminated mid-run, %s the main thread loads the addon',
  async (order) => {
    const worker = `${prelude}
    work(1).then((sum) => {
      for (const calls of [1, 2000, 1]) work(calls);
      for (let n = 0; n < 99; n++) search();
      require('node:worker_threads').parentPort.postMessage(sum);
    });`;
    const script = `
    const { Worker } = require('node:worker_threads');
    async function startAndStop(delay) {
      const worker = new Worker(${JSON.stringify(worker)}, { eval: true });
      const [sum] = await require('node:events').once(worker, 'message');
      await require('node:timers/promises').setTimeout(delay);
      await worker.terminate();
      return sum;
    }
    const sumHere = () => { ${prelude} return work(1); };
    (async () => {
      ${order === 'after' ? 'await sumHere();' : ''}
      const sums = [await startAndStop(0), ...(await Promise.all([0, 5].map(startAndStop))), await sumHere()];
      console.log(sums.join());
    })();`;
    expect(await outputOf(script)).toBe('1000000,1000000,1000000,1000000');
  },
);

test('the addon runs and throws beside sharp, which was loaded first', async () => {
  const script = `const sharp = require('sharp'); ${prelude}
    const image = sharp({ create: { width: 9, height: 9, channels: 3, background: 'red' } }).raw().toBuffer();
    Promise.all([image, work(3), work(0).then(() => addon.createBuffer(-1)).catch((error) => error.name)])
      .then(([bytes, ...rest]) => console.log(String(bytes.length), ...rest));`;
  expect(await outputOf(script)).toBe('243 1000000 Error');
});

test('a released buffer returns its memory at once, and its queued work still finishes', async () => {
  const script = `${prelude} (async () => {
    const [buffer, ones] = [addon.createBuffer(2e8), new Uint8Array(2e8).fill(1)];
    await addon.write(buffer, ones);
    const [before, read] = [process.memoryUsage.rss(), addon.read(buffer, ones.fill(0))];
    addon.releaseBuffer(buffer);
    await read;
    await work(1);
    console.log(ones.at(-1), before - process.memoryUsage.rss() > 1e8);
    try { addon.read(buffer, ones); } catch (error) { console.log(error.message); }
  })()`;
  expect(await outputOf(script)).toMatch(/^1 true\n.*released$/);
});
