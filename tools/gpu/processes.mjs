// Runs the checks' processes, each with a log and a time limit.
import { spawn } from 'node:child_process';
import { closeSync, openSync, readFileSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';

const longestLog = 4 << 20;
const groups = new Set();

/** Seconds since the start. */
export const now = () => performance.now() / 1000;

function signalGroup(id, signal) {
  try {
    process.kill(-id, signal);
  } catch {
    // The group has ended.
  }
}

process.on('exit', () => {
  for (const id of groups) signalGroup(id, 'SIGKILL');
});
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));

/**
 * Starts a command whose output goes to its log in the folder `logs`, or with `talks` only its errors. `ended` gives
 * its `result`, as a row says it, and the log's text.
 */
export function start(name, command, { logs, deadline, env, talks = false }) {
  const path = join(logs, `${name.replace(/\W+/g, '-')}.log`);
  const log = openSync(path, 'a');
  // `timeout` makes a process group and ends all of it, even if this process is killed first.
  const child = spawn('timeout', ['--signal=KILL', Math.max(0.01, deadline - now()).toFixed(2), ...command], {
    env: { ...process.env, ...env },
    stdio: talks ? ['pipe', 'pipe', log] : ['ignore', log, log],
  });
  closeSync(log);
  groups.add(child.pid);
  const signal = (name) => signalGroup(child.pid, name);
  const ended = new Promise((done) => {
    child.on('error', (error) => done({ result: 'FAILED', output: String(error) }));
    child.on('close', (code, killer) => {
      signal('SIGKILL');
      groups.delete(child.pid);
      if (statSync(path).size > longestLog) truncateSync(path, longestLog);
      const isLate = killer === 'SIGKILL' && now() > deadline - 0.1;
      const output = readFileSync(path, 'utf8') + (killer && !isLate ? `\nError: ended by ${killer}` : '');
      done({ result: code === 0 ? 'passed' : isLate ? 'OUT OF TIME' : 'FAILED', output });
    });
  });
  return { child, signal, ended };
}

/**
 * Calls each job with its own deadline, `lanes` of them at a time. A job may take a few times its share of the time
 * that is left, so one that hangs leaves time for the others.
 */
export async function share(jobs, lanes, deadline) {
  const waiting = [...jobs];
  async function work() {
    while (waiting.length > 0) {
      const part = Math.min(1, (lanes === 1 ? 4 : 3 * lanes) / waiting.length);
      await waiting.shift()(now() + part * (deadline - now()));
    }
  }
  await Promise.all(Array.from({ length: lanes }, work));
}
