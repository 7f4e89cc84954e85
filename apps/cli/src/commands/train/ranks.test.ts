import { existsSync, readFileSync } from 'node:fs';
import { generateScenes } from '@det/train';
import { beforeAll, describe, expect, test } from 'vitest';
import {
  mpiEnvironment,
  needMpi,
  startRanks,
} from '../../../../../packages/core/src/distributed/fixtures/mpi.ts';
import { bin, expectFailure, runState, workspace } from '../../fixtures/det.ts';

const { det, path } = workspace();
const config = JSON.stringify({ stemChannels: 8, frozenStages: 3, channels: 16, depth: 1, groups: 2 });
const first = `--model fcos-resnet18-fpn --size 64 --weights none --config ${config} --scale 0 --batch 1 --sync-norm`;
const launch = (count, args) => startRanks(count, [bin, ...args.split(' ')], { cwd: path() });

beforeAll(() => generateScenes(path('scenes'), { size: 64, train: 16, val: 3, test: 0 }));

test.each(['OMPI_COMM_WORLD_SIZE', 'PMI_SIZE', 'SLURM_STEP_NUM_TASKS'])(
  'with %s and no MPI support, training is refused with the remedy',
  async (variable) => {
    const ended = await det('train --data scenes --out lone', {
      [variable]: '4',
      DET_MPI_PLUGIN: path('absent.so'),
    });
    expectFailure(ended, /one of 4 processes.*no MPI support.*mpicc .*plugin\.c.*DET_MPI_PLUGIN/);
    expect(existsSync(path('lone'))).toBe(false);
  },
);

describe('with MPI', () => {
  needMpi();

  /** Signals rank 1 when a line shows, by default once the first validation has been saved. */
  function interrupt({ child, ended }, signal, line = /val loss/) {
    const onOutput = (chunk) => {
      if (!line.test(chunk)) return;
      child.stderr.off('data', onOutput);
      const pids = readFileSync(`/proc/${child.pid}/task/${child.pid}/children`, 'utf8').trim().split(' ');
      const isSecond = (pid) =>
        readFileSync(`/proc/${pid}/environ`, 'utf8').includes('OMPI_COMM_WORLD_RANK=1\0');
      process.kill(Number(pids.find(isSecond)), signal);
    };
    child.stderr.on('data', onOutput);
    return ended;
  }

  test('a process that MPI cannot connect to the others is refused', async () => {
    const ended = await det('train --data scenes --out lone', { ...mpiEnvironment, PMI_SIZE: '2' });
    expectFailure(ended, /one of 2 processes.*MPI sees 1.*--mpi=pmix/);
    expect(existsSync(path('lone'))).toBe(false);
  });

  test('an error that all ranks meet is printed once', async () => {
    const { code, stderr } = await launch(2, 'train --data absent --out none').ended;
    expect([code, stderr.match(/^error: .*/gm)]).toEqual([1, [expect.stringContaining('absent')]]);
  });

  test('the SIGCONT with which a launcher begins to end a job saves it', async ({ skip }) => {
    skip(!existsSync(`/proc/self/task/${process.pid}/children`), 'the ranks are found through /proc');
    const job = launch(2, `train --data scenes --out warned --epochs 9999 --validate-every 9999 ${first}`);
    const ended = interrupt(job, 'SIGCONT', /step 1 /);
    await expect
      .poll(async () => (await runState(path('warned'))).step, { timeout: 30_000 })
      .toBeGreaterThan(0);
    job.child.kill('SIGUSR2');
    expect((await ended).stderr).toContain('Stopped and saved');
  });

  test('a killed rank ends the job, a stopped one saves it, and the run resumes after both', async ({
    skip,
  }) => {
    skip(!existsSync(`/proc/self/task/${process.pid}/children`), 'the ranks are found through /proc');
    const killed = await interrupt(launch(2, `train --data scenes --out run --epochs 8 ${first}`), 'SIGKILL');
    expect(killed).toMatchObject({ code: 137, stdout: '' });
    expect(killed.stderr.match(/^2 ranks, each with/gm)).toHaveLength(1);
    const { step } = await runState(path('run'));
    expect(step).toBeGreaterThanOrEqual(8);

    const stopped = await interrupt(launch(2, 'train --data scenes --out run --resume'), 'SIGTERM');
    expect([stopped.code, stopped.stderr.match(/^Stopped and saved/gm)?.length], stopped.stderr).toEqual([
      143, 1,
    ]);
    expect((await runState(path('run'))).step).toBeGreaterThan(step);

    const { code, stdout } = await launch(2, 'train --data scenes --out run --resume').ended;
    expect([code, stdout.match(/^Trained for \d+ steps/gm)]).toEqual([0, ['Trained for 64 steps']]);

    const evaluation = 'eval --model run/best.safetensors --data scenes --threshold 0.01 --json';
    const [shared, alone] = await Promise.all([launch(2, evaluation).ended, det(evaluation)]);
    expect(JSON.parse(shared.stdout)).toEqual(JSON.parse(alone.stdout));
  });
});
