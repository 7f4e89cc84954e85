import spawn from 'cross-spawn';

/** Runs npm or pnpm, which on Windows are batch files, and gives its stdout. */
export function runPackageManager(manager, args, options) {
  const { error, status, stdout } = spawn.sync(manager, args, {
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'inherit'],
    ...options,
  });
  if (error || status !== 0) throw error ?? new Error(`${manager} ${args[0]} failed.\n${stdout ?? ''}`);
  return stdout;
}
