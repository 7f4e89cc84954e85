// Builds the MPI plug-in, if this machine has MPI. It takes a moment, so every build does it again, and thereby
// follows an MPI that was installed or switched since the last. Usage, in the package: build-mpi.mjs
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, renameSync, rmSync } from 'node:fs';

const compiler = process.env.DET_MPICC || 'mpicc';
const plugin = 'build/Release/det_mpi.so';

const findsHeader = () =>
  spawnSync(compiler, ['-E', '-x', 'c', '-'], {
    input: '#include <mpi.h>',
    stdio: ['pipe', 'ignore', 'ignore'],
  }).status === 0;

if (compiler === 'none' || process.platform === 'win32') {
  rmSync(plugin, { force: true });
} else if (findsHeader()) {
  mkdirSync('build/Release', { recursive: true });
  // A job that is running keeps the old file.
  const partial = `${plugin}.${process.pid}`;
  const flags = ['-shared', '-fPIC', '-O2', '-Wall', '-Wextra'];
  execFileSync(compiler, [...flags, 'mpi/plugin.c', '-o', partial], { stdio: 'inherit' });
  renameSync(partial, plugin);
} else if (process.env.DET_MPICC) {
  console.error(`DET_MPICC is ${compiler}, which cannot compile with mpi.h.`);
  process.exit(1);
}
