// Each case has a process of its own, with the built package. `pnpm test:cuda` runs these under emulation.
import { execFile } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';

const plugin = process.env.DET_CUDA_PLUGIN ?? '';
const isEmulated = plugin.endsWith('det_cuda_emulated.so');
const folder = mkdtempSync(join(tmpdir(), 'det-gpu-'));
const core = JSON.stringify(new URL('../../dist/index.js', import.meta.url));

beforeAll(() => void (isEmulated && symlinkSync(plugin, join(folder, 'libcuda.so.1'))));
beforeEach(({ skip }) => skip(!isEmulated, 'DET_CUDA_PLUGIN is not the emulated plug-in'));
afterAll(() => rmSync(folder, { recursive: true }));

/** The body of an async function, as a script that sees the package as `det`. */
const scriptOf = (body) => `import(${core}).then(async (det) => { ${body} })`;

const run = (body, env = {}) =>
  promisify(execFile)(process.execPath, ['--expose-gc', '-e', scriptOf(body)], {
    env: { ...process.env, DET_CACHE: folder, LD_LIBRARY_PATH: folder, ...env },
  });

describe("'auto'", () => {
  const choose = 'det.resolveTarget(); console.log(det.resolveTarget().device)';

  async function expectWarning(env, reason) {
    const { stdout, stderr } = await run(choose, env);
    expect(stdout).toBe('cpu\n');
    expect(stderr.match(/\[DET_GPU_UNUSED\].*/g)).toEqual([expect.stringMatching(reason)]);
  }

  test('takes a good card silently, and its verdict hides neither a faulty nor a full one', async () => {
    expect(await run(choose)).toEqual({ stdout: 'cuda\n', stderr: '' });
    expect(readdirSync(join(folder, 'gpu-checks'))).toHaveLength(1);
    await expectWarning({ DET_SPOILT_KERNEL: 'concat' }, /CUDA emulation.*disagree on concatenation.*Report/);
    await expectWarning({ DET_EMULATED_GPU: 'full-card' }, /out of GPU memory/);
  });

  test.each([
    [{ DET_EMULATED_GPU: 'old-driver' }, /driver is for CUDA 12.4. Update/],
    [{ DET_EMULATED_GPU: 'old-card' }, /compute capability 7.5. Use/],
    [{ DET_CUDA_PLUGIN: 'absent.so' }, /plug-in did not load.*Build/],
  ])('warns once with %o', expectWarning);

  test.each([
    [choose, { DET_EMULATED_GPU: 'no-card' }],
    [choose, { DET_EMULATED_GPU: 'no-card', DET_CUDA_PLUGIN: 'absent.so' }],
    ["console.log(det.resolveTarget({ device: 'cpu' }).device)", { DET_EMULATED_GPU: 'old-card' }],
  ])('is silent where no card is visible or wanted: %#', async (body, env) => {
    expect(await run(body, env)).toEqual({ stdout: 'cpu\n', stderr: '' });
  });
});

describe("JavaScript's thread frees no GPU memory", () => {
  const watched = { DET_EMULATED_GPU: 'node' };
  /** Defines `use(count)`, which leaves a variable of that many floats and its program as garbage. */
  const prelude = `const use = async (count) => {
    const variable = new det.Variable([count]);
    const [sum] = await det.evaluateTensors([variable.slice(0, 0, 4).add(1).sum()], { device: 'cuda' });
    return String(sum);
  };`;

  test('in a collection, after which the memory serves again', async () => {
    // Three of these do not fit on the emulated card.
    const body = `${prelude} for (const _ of [1, 2, 3]) {
      console.log(await use(90e6));
      for (const _ of [1, 2]) await new Promise((resolve) => { gc(); setTimeout(resolve, 10); });
    }`;
    expect(await run(body, watched)).toEqual({ stdout: '4\n4\n4\n', stderr: '' });
  });

  test.each(['', 'gc(); process.exit()'])('at an exit: %j', async (ending) => {
    expect(await run(`${prelude} console.log(await use(8)); ${ending}`, watched)).toEqual({
      stdout: '4\n',
      stderr: '',
    });
  });

  test('and a worker that is terminated mid-run returns its own', async () => {
    const worker = scriptOf(`${prelude} globalThis.kept = new det.Variable([140e6]);
      await det.evaluateTensors([kept.slice(0, 0, 4).sum()]);
      require('node:worker_threads').parentPort.postMessage(0);
      for (;;) await use(8);`);
    const body = `${prelude} const worker = new (require('node:worker_threads').Worker)(${JSON.stringify(worker)}, { eval: true });
      await require('node:events').once(worker, 'message');
      await worker.terminate();
      console.log(await use(140e6));`;
    expect(await run(body, watched)).toEqual({ stdout: '4\n', stderr: '' });
  });
});
