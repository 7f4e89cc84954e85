import { existsSync } from 'node:fs';
import { addon, builtMpiPlugin, cpuQuota, mpiPluginSource } from '@det/native';
import { DetError } from '../errors/error.ts';
import { findLaunch, type Launch } from './launch.ts';
import { Ranks } from './ranks.ts';

let joined: { ranks: Ranks; threads: number | undefined } | undefined;

const rebuilding =
  `With that MPI's compiler, run \`mpicc -shared -fPIC -O2 ${mpiPluginSource} -o det_mpi.so\`, ` +
  'and set DET_MPI_PLUGIN to the full path of that file.';

function startMpi({ size, variable }: Launch): ReturnType<typeof addon.joinRanks> {
  const refusal = (reason: string, remedy: string): Error =>
    new DetError(
      'unavailable',
      `This is one of ${size} processes (${variable} is ${size}), but ${reason}. ${remedy} To run this process alone, set OMPI_COMM_WORLD_SIZE=1.`,
    );
  const plugin = process.env.DET_MPI_PLUGIN || builtMpiPlugin;
  const installing = `Install MPI with its headers (on Debian, libopenmpi-dev). ${rebuilding}`;
  if (!existsSync(plugin)) throw refusal(`det has no MPI support: ${plugin} does not exist`, installing);
  let world: ReturnType<typeof addon.joinRanks>;
  try {
    world = addon.joinRanks(plugin);
  } catch (error) {
    throw refusal(`the MPI plug-in did not start: ${(error as Error).message}`, installing);
  }
  if (!process.listeners('exit').includes(addon.leaveRanks)) process.on('exit', addon.leaveRanks);
  if (world.size === size) return world;
  throw refusal(
    `MPI sees ${world.size}`,
    `srun needs \`--mpi=pmix\` or \`--mpi=pmi2\`, and mpirun a plug-in for its own MPI. ${rebuilding}`,
  );
}

/**
 * The processes that mpirun, mpiexec or srun started together with this one. The first call blocks until all have
 * made it, and throws with the remedy if MPI cannot connect them. Without a launcher it gives `Ranks.alone`.
 *
 * @example
 * await train(model, data, { out: 'runs/pets' });
 * if (joinRanks().rank === 0) console.log('done');
 */
export function joinRanks(): Ranks {
  if (joined) return joined.ranks;
  const launch = findLaunch();
  if (!launch) return Ranks.alone;
  const { cores, ...world } = startMpi(launch);
  // Six sixths of a core add up to a little less than one.
  const threads = Math.floor(Math.min(cores, cpuQuota() / world.localSize) + 1e-6);
  joined = { ranks: new Ranks(world), threads: cores > 0 ? Math.max(1, threads) : undefined };
  return joined.ranks;
}

/** Once this process has joined others: its share of the cores, whether or not the launcher bound it to some. */
export const threadsOfRank = (): number | undefined => joined?.threads;
