// The bundle's script. It runs the checks that need a GPU, and writes results.md and logs.tar.gz into FOLDER.
// It exits with 0 if nothing failed, 1 if something did, and 2 if there is no GPU.
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { models } from './models.mjs';
import { now } from './processes.mjs';
import { Report } from './report.mjs';
import { formatRow } from './rows.mjs';
import { cardCommand, check, stages } from './stages.mjs';

const usage = `Usage: run.sh FOLDER [STAGE...] [--model WORD]... [--seconds N] [--tiny]
  STAGE      ${Object.keys(stages).join(', ')} (default: all)
  --model    only the models whose names hold WORD
  --seconds  the limit of the whole run, which the stages share
  --tiny     sizes for the emulation`;

const secondsOf = (names) => names.reduce((sum, name) => sum + stages[name].seconds, 0);
const {
  values: { model: words, seconds, tiny },
  positionals: [folder, ...named],
} = parseArgs({
  options: {
    model: { type: 'string', multiple: true, default: [''] },
    seconds: { type: 'string', default: String(secondsOf(Object.keys(stages))) },
    tiny: { type: 'boolean' },
  },
  allowPositionals: true,
});
const chosenModels = models.filter(({ name }) => words.some((word) => name.includes(word)));
if (
  !(folder && seconds > 0 && chosenModels.length > 0 && named.every((name) => Object.hasOwn(stages, name)))
) {
  console.error(usage);
  process.exit(1);
}
const chosen = Object.keys(stages).filter((name) => named.length === 0 || named.includes(name));

const scratch = mkdtempSync(join(tmpdir(), 'det-gpu-'));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true, maxRetries: 5 }));
// What a killed check leaves goes with this folder.
Object.assign(process.env, { DET_CACHE: join(scratch, 'cache'), TMPDIR: scratch });
const logs = join(scratch, 'logs');
mkdirSync(logs);
const report = new Report(folder, logs);
const context = { report, logs, tiny, models: chosenModels };

for (const name of chosen) stages[name].prepare?.(context, Number(seconds));
if (!(await check(context, 'card', cardCommand(), Number(seconds)))) process.exit(2);

for (const [at, name] of chosen.entries()) {
  // Each stage ends by a fixed time, so what one leaves passes to the next.
  const deadline = (seconds * secondsOf(chosen.slice(0, at + 1))) / secondsOf(chosen);
  const { run, isTimed } = stages[name];
  if (isTimed) context.background?.signal('SIGSTOP');
  try {
    await run(context, deadline);
  } catch (error) {
    report.add(formatRow(name, 'FAILED', error.stack));
  }
  if (isTimed) context.background?.signal('SIGCONT');
  console.error(`The stage ${name} ended at ${Math.round(now())} s.`);
}
report.add(`\n${report.failures} failed, in ${Math.round(now())} s.`);
process.exit(report.failures > 0 ? 1 : 0);
