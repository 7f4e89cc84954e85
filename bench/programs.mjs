// The programs that the timed trainings start. Each gives what it printed.
import { execFileSync } from 'node:child_process';
import { beside } from './sides.mjs';

const run = (command, ...words) => execFileSync(command, words, { stdio: ['ignore', 'pipe', 'inherit'] });

export const installPeers = () => run('bash', beside('install-peers.sh'));

export const python = (script, ...words) =>
  run(beside('../.cache/bench/python/bin/python'), beside(script), ...words);

export const det = (...words) => run(process.execPath, beside('../apps/cli/bin/det.js'), ...words);
