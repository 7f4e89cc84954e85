import { cpus } from 'node:os';
import { print } from '../terminal.ts';

const printFact = (name: string, value: string): Promise<void> => print(`${name.padEnd(10)}${value}`);

export async function run(): Promise<void> {
  await printFact('Node', `${process.versions.node} on ${process.platform}-${process.arch}`);
  await printFact('CPU', cpus()[0]?.model.trim() ?? 'unknown');
  // Imported late: if the addon does not load, the lines above stand beside its explanation.
  const { cpuPaths, describeGpu, resolveTarget } = await import('@det/core');
  const { path, threads } = resolveTarget({ device: 'cpu' });
  await printFact('CPU path', `${path} (usable: ${cpuPaths.join(', ')})`);
  await printFact('Threads', String(threads));
  const { usable, name, reason } = describeGpu();
  await printFact('GPU', usable ? `${name}` : `not used. ${reason}`);
}
