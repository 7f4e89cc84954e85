import { basename, dirname, extname, join } from 'node:path';
import { type CompareOptions, compareRuns, writeComparison } from '@det/train';
import { comparisonTables, explainComparison, holdsRun } from '@det/train/internal';
import type { ForceFlag } from '../flags/force.ts';
import { addProposals, type DataFlags, openData, repeatDataFlags } from '../open-data.ts';
import { checkOutputs } from '../output-files.ts';
import { withImageProgress } from '../progress.ts';
import { note, print, printTable, warn } from '../terminal.ts';

interface Flags extends Partial<DataFlags>, Omit<CompareOptions, 'data'>, ForceFlag {
  out: string;
  json?: boolean;
}

const hasData = (flags: Flags): flags is Flags & DataFlags => flags.data !== undefined;

async function checkFlags(flags: Flags): Promise<void> {
  const { out } = flags;
  const [stray] =
    Object.entries(repeatDataFlags({ data: [], ...flags })).find(([, value]) => value?.length) ?? [];
  if (stray && !hasData(flags)) throw new Error(`--${stray} goes with --data.`);
  if (extname(out).toLowerCase() !== '.html')
    throw new Error(`--out names a page, so it must end in .html, such as ${join(out, 'compare.html')}.`);
  // det wrote that page too, so its seal does not protect it.
  if (basename(out) === 'report.html' && holdsRun(dirname(out)))
    throw new Error(`${out} is a training run's report, and would be lost. Choose another --out.`);
  await checkOutputs([out], flags);
}

export async function run(folders: string[], flags: Flags): Promise<void> {
  const { out, json, split, rename, device, precision, threads } = flags;
  await checkFlags(flags);
  const data = hasData(flags) ? await addProposals(await openData(flags), flags, { split }) : undefined;
  const comparison = await withImageProgress((onProgress) =>
    compareRuns(folders, { data, split, rename, device, precision, threads, onProgress }),
  );
  comparison.warnings.forEach(warn);
  await writeComparison(out, comparison);
  if (json) await print(JSON.stringify(comparison));
  else {
    for (const { title, rows } of comparisonTables(comparison)) {
      await print(title);
      await printTable(rows, 2);
      await print();
    }
    for (const sentence of explainComparison(comparison)) await print(sentence);
  }
  note(`Curves: ${out}`);
}
