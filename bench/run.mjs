// Times det and its peers side by side, and prints a Markdown table. bench/README.md gives the method.
// Usage: pnpm bench [--data FOLDER] [--repeats N] [--threads N] [--no-compile] [TEXT…]
import { execFileSync } from 'node:child_process';
import { cpus } from 'node:os';
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { resolveTarget } from '../packages/core/dist/index.js';
import { cases, meanTargets } from './cases.mjs';
import { beside, measure } from './sides.mjs';
import { compare, formatMean, header } from './table.mjs';

function readArguments() {
  const text = { type: 'string' };
  const { values, positionals } = parseArgs({
    options: { data: text, repeats: text, threads: text, 'no-compile': { type: 'boolean' } },
    allowPositionals: true,
  });
  const [repeats, threads] = [values.repeats, values.threads].map((count) => count && Number(count));
  if (repeats < 1 || !Number.isInteger(repeats ?? 1)) {
    throw new Error(`--repeats must be a whole number from 1, but is '${values.repeats}'.`);
  }
  const unknown = positionals.find((part) => !cases.some(({ name }) => name.includes(part)));
  if (unknown) {
    const names = cases.map(({ name }) => name).join(', ');
    throw new Error(`No row's name holds '${unknown}'. The rows are: ${names}.`);
  }
  const rows = cases.filter(
    ({ name }) => !positionals.length || positionals.some((part) => name.includes(part)),
  );
  return {
    rows,
    repeats,
    threads,
    data: values.data && resolve(values.data),
    compile: !values['no-compile'],
  };
}

async function main() {
  const { rows, threads: asked, ...settings } = readArguments();
  const { threads, path } = resolveTarget({ device: 'cpu', threads: asked });
  execFileSync('bash', [beside('install-peers.sh')], { stdio: ['ignore', 2, 2] });
  const python = beside('../.cache/bench/python/bin/python');
  const [lines, versions] = [[], new Set()];

  console.log(header);
  for (const row of rows) {
    if (row.needsData && !settings.data) {
      console.error(`Skipping '${row.name}', which needs --data.`);
      continue;
    }
    Object.assign(row, await row.prepare?.(settings.data));
    const results = await measure(row, { ...settings, python, threads });
    for (const { version } of results) if (version) versions.add(version);
    const own = row.lines.map((line) => compare(row, results, line));
    for (const { markdown } of own) console.log(markdown);
    lines.push(...own);
  }
  for (const [name, targets] of Object.entries(meanTargets)) {
    const members = lines.filter(({ mean }) => mean === name);
    if (members.length > 1) console.log(formatMean(name, members, targets));
  }
  console.log(`\n${cpus()[0].model.trim()}, ${threads} threads, ${path}; ${[...versions].join(', ')}`);
  if (lines.some(({ passed }) => !passed)) process.exitCode = 1;
}

await main().catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
